package dev.distlock.internal.aspect;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.LockStatus;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallHandle;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.ThreadLock;
import dev.distlock.internal.engine.Refusal;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;

/** The {@link DistributedLocks} bean. Each handle is a {@link LockedCall} that has no method. */
public record DefaultDistributedLocks(
    CallFactory calls, Function<String, Optional<LockStatus>> inspector)
    implements DistributedLocks {
  private static final LockOptions FAIL_FAST = LockOptions.defaults().withWaitTime(Duration.ZERO);

  @Override
  public Optional<LockHandle> tryAcquire(String key) {
    LockedCall call = calls.create(Collections.singletonList(key), FAIL_FAST);
    return call.tryEnter(null) == null ? Optional.of(CallHandle.owning(call)) : Optional.empty();
  }

  @Override
  public LockHandle acquire(Collection<String> keys, LockOptions options) {
    LockedCall call = calls.create(keys, options);
    Refusal busy = call.tryEnter(null);
    if (busy != null) {
      throw call.acquisition.explain(busy);
    }
    return CallHandle.owning(call);
  }

  @Override
  public Lock asLock(String key) {
    return new ThreadLock(calls, key);
  }

  @Override
  public Optional<LockStatus> inspect(String key) {
    return inspector.apply(calls.named(key).keys().get(0));
  }

  @Override
  public LockHandle current() {
    LockedCall call = calls.stack().ofInnermostMethod();
    if (call == null) {
      throw new IllegalStateException(
          "No @DistributedLock method is running on this thread, or the innermost took no lock:"
              + " its condition was false, or this is its fallback. Call it through its bean and"
              + " not through 'this'; in a publisher, read LockHandle.class from the Reactor"
              + " context");
    }
    return CallHandle.viewOf(call);
  }
}
