package dev.distlock.internal.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.distlock.async.Publishers;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class ReactorHooksTest {

  static Stream<String> names() {
    return Stream.of(
            Stream.of("Mono%s", "Mono%sCallable", "Flux%s", "Flux%sCallable")
                .map(name -> name.formatted(ReactorHooks.SUBSCRIBE_ON)),
            ReactorHooks.LOOK_UPS.stream(),
            Stream.of(ReactorHooks.RUN_ON))
        .flatMap(names -> names);
  }

  @ParameterizedTest
  @MethodSource("names")
  void reactorStillHasEachClassThatIsMatchedByName(String name) {
    assertThatCode(() -> Class.forName("reactor.core.publisher." + name))
        .doesNotThrowAnyException();
  }

  /** In a JVM of its own, since other tests leave contexts open. */
  @Test
  void hooksComeWithAnyProxyAndLastUntilTheLastContextHasClosed() {
    try (ChildJvm child = ChildJvm.of(Main.class).jvmArgs("-XX:TieredStopAtLevel=1").start()) {
      assertThat(child.awaitLine("hooked", Background.PATIENCE.multipliedBy(3)))
          .isEqualTo("hooked: false true true false true false");
    }
  }

  static class Freezing implements BeanFactoryPostProcessor {
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
      beans
          .getBeanDefinition(AopConfigUtils.AUTO_PROXY_CREATOR_BEAN_NAME)
          .getPropertyValues()
          .add("frozen", true);
    }
  }

  public static final class Main {
    private Main() {}

    public static void main(String[] args) {
      String seen = "hooked: " + isHooked();
      LockNode first = LockNode.start(LockNode.LOCAL, Publishers.class);
      LockNode second = LockNode.start(LockNode.LOCAL, Publishers.class);
      seen += " " + isHooked();
      first.close();
      seen += " " + isHooked();
      second.close();
      seen += " " + isHooked();
      try (LockNode frozen = LockNode.start(LockNode.LOCAL, Freezing.class, Publishers.class)) {
        seen += " " + (((Advised) frozen.bean(Publishers.class)).isFrozen() && isHooked());
      }
      System.out.println(seen + " " + isHooked());
    }

    private static boolean isHooked() {
      Mono<?> operator = Mono.fromCallable(() -> 1).subscribeOn(Schedulers.single());
      return !operator.getClass().getSimpleName().contains(ReactorHooks.SUBSCRIBE_ON);
    }
  }
}
