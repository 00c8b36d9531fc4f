package dev.distlock.internal.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.async.Publishers;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Publisher;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;
import reactor.core.Scannable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.util.function.Tuples;

class ReactorHooksTest {

  @Test
  void otherPipelinesKeepTheirNamesAndTags() {
    Scheduler scheduler = Schedulers.single();
    try (LockNode node = LockNode.start(LockNode.LOCAL, Publishers.class)) {
      assertThat(node.context().isActive() && Main.isHooked()).isTrue();
      Mono<Integer> mono = Mono.just(1).name("orders").tag("region", "north");
      Flux<Integer> flux = Flux.just(1, 2).name("orders").tag("region", "north");

      assertThat(
              List.<Publisher<Integer>>of(
                  mono.subscribeOn(scheduler),
                  flux.subscribeOn(scheduler),
                  mono.subscribeOn(scheduler).map(each -> each + 1),
                  flux.subscribeOn(scheduler).map(each -> each + 1),
                  mono.publishOn(scheduler),
                  flux.publishOn(scheduler),
                  flux.parallel().runOn(scheduler),
                  mono.transform(
                      Operators.<Integer, Integer>lift((operator, subscriber) -> subscriber))))
          .map(Scannable::from)
          .allSatisfy(
              pipeline -> {
                assertThat(pipeline.name()).isEqualTo("orders");
                assertThat(pipeline.tags()).containsExactly(Tuples.of("region", "north"));
              });
      Scannable subscribeOn = Scannable.from(flux.subscribeOn(scheduler));
      assertThat(subscribeOn.scan(Scannable.Attr.RUN_ON)).isSameAs(scheduler);
      assertThat(subscribeOn.stepName()).isEqualTo("subscribeOn");
    }
  }

  /** In a JVM of its own, since the other hook must come before the library's. */
  @Test
  void startUpStopsIfTheHookWouldNotSeeACommit() {
    try (ChildJvm child = ChildJvm.of(Hiding.class).jvmArgs("-XX:TieredStopAtLevel=1").start()) {
      assertThat(child.awaitLine("outcome", Background.PATIENCE.multipliedBy(3)))
          .contains("a trial commit went unseen", "Hooks.onEachOperator", "upgrade distlock");
    }
  }

  /** To the library this is as if Reactor had renamed the operator. */
  public static final class Hiding {
    private Hiding() {}

    public static void main(String[] args) {
      Hooks.onEachOperator(
          operator ->
              operator.getClass().getSimpleName().equals("MonoDeferContextual")
                  ? ((Mono<Object>) operator).hide()
                  : operator);
      try {
        LockNode.start(LockNode.LOCAL, Publishers.class).close();
        System.out.println("outcome: started");
      } catch (RuntimeException e) {
        System.out.println("outcome: " + NestedExceptionUtils.getMostSpecificCause(e));
      }
    }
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
      return !operator.getClass().getSimpleName().contains("SubscribeOn");
    }
  }
}
