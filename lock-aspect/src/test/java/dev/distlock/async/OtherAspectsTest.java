package dev.distlock.async;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.aspectj.lang.JoinPoint;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.annotation.Order;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;

class OtherAspectsTest {

  @Retention(RetentionPolicy.RUNTIME)
  @interface Audited {
    String value();
  }

  static class Service {
    @Audited("sale")
    @DistributedLock(key = "#key")
    public Mono<String> audited(String key) {
      return Mono.just("ran");
    }

    @DistributedLock(key = "#key")
    public Mono<String> deferred(String key) {
      return Mono.just("ran");
    }

    @DistributedLock(key = "#key")
    public String renamed(String key) {
      return app.locks().current().key();
    }

    public String subscribeTo(Mono<String> call) {
      return call.block();
    }
  }

  @Aspect
  @Order(1)
  static class Outermost {
    @Around("execution(* *..OtherAspectsTest.Service.*(..))")
    Object pass(ProceedingJoinPoint call) throws Throwable {
      return call.proceed();
    }
  }

  @Aspect
  @Order(2)
  static class Outer {
    @Around("execution(* audited(..))")
    Object count(ProceedingJoinPoint call) throws Throwable {
      events.add("outer");
      return call.proceed();
    }

    @Around("execution(* renamed(String))")
    Object rename(ProceedingJoinPoint call) throws Throwable {
      return call.proceed(new Object[] {"renamed-" + call.getArgs()[0]});
    }

    /** As reactive method security does. */
    @Around("execution(* deferred(..))")
    Object defer(ProceedingJoinPoint call) {
      return Mono.defer(
          () -> {
            try {
              return (Mono<?>) call.proceed();
            } catch (Throwable thrown) {
              throw Exceptions.propagate(thrown);
            }
          });
    }
  }

  @Aspect
  static class Inner {
    @Before("@annotation(audited) && args(key)")
    void before(JoinPoint call, Audited audited, String key) {
      events.add("before " + call.getSignature().getName() + ", locked: " + app.isLocked(key));
    }

    @Around("@annotation(audited)")
    Object around(ProceedingJoinPoint call, Audited audited) throws Throwable {
      events.add("around " + audited.value());
      return call.proceed();
    }
  }

  @RegisterExtension
  static final LockedApp app =
      new LockedApp(Service.class, Outermost.class, Outer.class, Inner.class);

  private static final List<String> events = new CopyOnWriteArrayList<>();

  private final Service service = app.bean(Service.class);
  private final String key = LockedApp.newKey();

  @BeforeEach
  void forgetEvents() {
    events.clear();
  }

  @Test
  void outerAdviceRunsOnceAndInnerAdviceUnderTheLockAtEachSubscription() {
    assertThat(service.audited(key).repeat(1).collectList().block()).containsExactly("ran", "ran");

    String before = "before audited, locked: true";
    assertThat(events).containsExactly("outer", "around sale", before, "around sale", before);
  }

  @Test
  void callThatOuterAdviceDefersIsLocked() {
    assertThat(service.deferred(key).block()).isEqualTo("ran");
    app.occupy(key);

    assertThatThrownBy(service.deferred(key)::block).isInstanceOf(LockBusyException.class);
  }

  @Test
  void callThatOuterAdviceDefersIsLockedWhenItResumesInsideAnotherCall() {
    app.occupy(key);

    assertThatThrownBy(() -> service.subscribeTo(service.deferred(key)))
        .isInstanceOf(LockBusyException.class);
  }

  @Test
  void keyComesFromTheArgumentsThatOuterAdvicePassedOn() {
    assertThat(service.renamed(key)).isEqualTo("renamed-" + key);
  }
}
