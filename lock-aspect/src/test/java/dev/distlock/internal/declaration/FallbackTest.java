package dev.distlock.internal.declaration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.WhenBusy;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.ProxyFactory;

class FallbackTest {

  interface Api<T> {
    List<String> exposed(T id);
  }

  @SuppressWarnings("unused") // Fallbacks are called by name.
  static class Service implements Api<Long> {
    private final String state = String.valueOf(true);

    public List<String> call(Long id) throws IOException {
      return List.of();
    }

    @Override
    public List<String> exposed(Long id) {
      return List.of(state);
    }

    List<String> inPackage(Long id) {
      return List.of(state);
    }

    private List<String> hidden(Long id) {
      return List.of(state);
    }

    public final List<String> fixed(Long id) {
      return List.of(state);
    }

    static List<String> shared(Long id) {
      return List.of("true");
    }

    List<String> overloaded(Long id) {
      return List.of();
    }

    List<String> overloaded(Long id, LockBusyException busy) {
      return List.of(id + busy.key());
    }

    List<String> failing(Long id) throws IOException {
      throw new IOException("from the fallback");
    }

    List<String> otherParameters(String id) {
      return List.of();
    }

    List<String> otherException(Long id, IOException cause) {
      return List.of();
    }

    List<Integer> otherElements(Long id) {
      return List.of();
    }

    void otherType(Long id) {}

    List<String> undeclared(Long id) throws InterruptedException {
      return List.of();
    }

    @DistributedLock(fallback = "call")
    List<String> looping(Long id) {
      return List.of();
    }
  }

  private final List<String> advised = new ArrayList<>();

  private Object answer(String fallback, boolean subclassProxy) throws Throwable {
    Service target = new Service();
    ProxyFactory factory = new ProxyFactory(target);
    factory.setProxyTargetClass(subclassProxy);
    factory.addAdvice(
        (MethodInterceptor)
            call -> {
              advised.add(call.getMethod().getName());
              return call.proceed();
            });
    return Declared.with(Service.class, "call", Map.of("fallback", fallback))
        .whenBusy(target, factory.getProxy(), new Object[] {7L}, () -> new LockBusyException("k"));
  }

  @ParameterizedTest
  @CsvSource({
    "exposed,true,1",
    "exposed,false,1",
    "inPackage,true,1",
    "inPackage,false,0",
    "hidden,true,0",
    "fixed,true,0",
    "shared,true,0"
  })
  void runsOnTheTargetAndKeepsItsAdviceWhereItCanHaveAny(
      String fallback, boolean subclassProxy, int advice) throws Throwable {
    assertThat(answer(fallback, subclassProxy)).isEqualTo(List.of("true"));
    assertThat(advised).hasSize(advice);
  }

  @Test
  void overloadThatTakesTheExceptionIsPreferred() throws Throwable {
    assertThat(answer("overloaded", true)).isEqualTo(List.of("7k"));
  }

  @Test
  void itsExceptionComesOutUnwrapped() {
    assertThatThrownBy(() -> answer("failing", true)).isExactlyInstanceOf(IOException.class);
  }

  @ParameterizedTest
  @CsvSource({
    "missing,Declare List missing(Long)",
    "call,not another method",
    "otherParameters,same parameters",
    "otherException,LockBusyException as the last",
    "otherElements,return java.util.List<java.lang.String>",
    "otherType,returns void",
    "undeclared,InterruptedException",
    "looping,could loop"
  })
  void methodThatCannotStandInIsRefused(String fallback, String message) {
    assertThat(Declared.refusal(Service.class, "call", Map.of("fallback", fallback)))
        .contains(message);
  }

  @Test
  void skipTogetherWithAFallbackIsRefused() {
    assertThat(
            Declared.refusal(
                Service.class, "call", Map.of("fallback", "exposed", "whenBusy", WhenBusy.SKIP)))
        .contains("both whenBusy = SKIP and a fallback");
  }
}
