package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLockException;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.event.EventListener;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.resilience.retry.MethodRetryEvent;

/** Spring 7's own {@code @Retryable}, which always runs outside the lock. */
class ResilienceTest extends RetryContract {

  @EnableResilientMethods
  static class Retries {
    volatile Runnable action = () -> {};

    @EventListener(MethodRetryEvent.class)
    void failed() {
      action.run();
    }
  }

  static class RetriesEverything {
    @Retryable
    @DistributedLock
    public void run() {}
  }

  @Retryable(DistributedLockException.class)
  static class RetriesASupertype {
    @DistributedLock
    public void run() {}
  }

  static class Deliberate {
    @Retryable(excludes = LockLostException.class, delay = 1)
    @DistributedLock(key = "#key")
    public void never(String key, Runnable body) {
      body.run();
    }

    @Retryable(includes = LockLostException.class, maxRetries = 1, delay = 1)
    @DistributedLock(key = "#key")
    public void again(String key, Runnable body) {
      body.run();
    }
  }

  @RegisterExtension
  static final LockedApp APP =
      new LockedApp(Retries.class, ResilienceSamples.class, Shipments.class, Deliberate.class);

  ResilienceTest() {
    super(APP);
  }

  @Override
  void ship() {
    app.bean(ResilienceSamples.class).ship(order);
  }

  @Override
  void afterEachFailure(Runnable action) {
    app.bean(Retries.class).action = action;
  }

  @ParameterizedTest
  @ValueSource(classes = {RetriesEverything.class, RetriesASupertype.class})
  void retryThatWouldRepeatAFinishedBodyStopsStartUp(Class<?> bean) {
    assertRefusedAtStartUp("excludes = LockLostException.class", Retries.class, bean);
  }

  @Test
  void lossIsRetriedOnlyWhereTheAnnotationAsksForThat() {
    Deliberate bean = app.bean(Deliberate.class);
    Runnable body = () -> shipments.ship(order);
    shipments.meanwhile = () -> app.delete(key);

    assertThatThrownBy(() -> bean.never(key, body)).isInstanceOf(LockLostException.class);
    assertThat(shipments.count.getAndSet(0)).isOne();
    assertThatThrownBy(() -> bean.again(key, body)).isInstanceOf(LockLostException.class);
    assertThat(shipments.count).hasValue(2);
  }
}
