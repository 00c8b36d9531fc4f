package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLockException;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.manual.SpringRetrySamples.RetryOutsideLocks;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.retry.RetryCallback;
import org.springframework.retry.RetryContext;
import org.springframework.retry.RetryListener;
import org.springframework.retry.annotation.Retryable;

/** Spring Retry, ordered outside the lock as the recipe has it. */
@Tag("matrix")
class SpringRetryTest extends RetryContract {

  static class Listener implements RetryListener {
    volatile Runnable action = () -> {};

    @Override
    public <T, E extends Throwable> void onError(
        RetryContext context, RetryCallback<T, E> callback, Throwable failure) {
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
    @Retryable(noRetryFor = LockLostException.class)
    @DistributedLock
    public void never() {}

    @Retryable(retryFor = LockLostException.class)
    @DistributedLock
    public void again() {}
  }

  @RegisterExtension
  static final LockedApp APP =
      new LockedApp(
          RetryOutsideLocks.class,
          SpringRetrySamples.class,
          Shipments.class,
          Listener.class,
          Deliberate.class);

  SpringRetryTest() {
    super(APP);
  }

  @Override
  void ship() {
    app.bean(SpringRetrySamples.class).ship(order);
  }

  @Override
  void afterEachFailure(Runnable action) {
    app.bean(Listener.class).action = action;
  }

  @ParameterizedTest
  @ValueSource(classes = {RetriesEverything.class, RetriesASupertype.class})
  void retryThatWouldRepeatAFinishedBodyStopsStartUp(Class<?> bean) {
    assertRefusedAtStartUp("noRetryFor = LockLostException.class", RetryOutsideLocks.class, bean);
  }
}
