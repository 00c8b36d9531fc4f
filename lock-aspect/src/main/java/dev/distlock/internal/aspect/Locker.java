package dev.distlock.internal.aspect;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.aspect.LockObserver.Outcome;
import dev.distlock.internal.engine.Keys;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.Terms;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Opens scopes on the engine, for the aspect and as the {@link DistributedLocks} bean. */
public final class Locker implements DistributedLocks {

  private static final String HANDLES = "DistributedLocks.acquire";
  private static final LockOptions FAIL_FAST = LockOptions.defaults().withWaitTime(Duration.ZERO);

  final LockRuntime runtime;
  final CallStack stack;

  private final LockObserver observer;
  private final Duration defaultWait;
  private final Duration defaultLease;
  private @Nullable Terms lastTerms; // immutable, so a race is harmless

  public Locker(
      LockRuntime runtime,
      CallStack stack,
      LockObserver observer,
      Duration defaultWait,
      Duration defaultLease) {
    this.runtime = runtime;
    this.stack = stack;
    this.observer = observer;
    this.defaultWait = defaultWait;
    this.defaultLease = defaultLease;
  }

  @Override
  public Optional<LockHandle> tryAcquire(String key) {
    try {
      return Optional.of(open(Collections.singletonList(key), FAIL_FAST));
    } catch (Refusal refusal) {
      if (refusal.isBusy()) {
        return Optional.empty();
      }
      throw refusal.toException();
    }
  }

  @Override
  public LockHandle acquire(Collection<String> keys, LockOptions options) {
    try {
      return open(keys, options);
    } catch (Refusal refusal) {
      throw refusal.toException();
    }
  }

  @Override
  public LockHandle current() {
    LockScope scope = stack.current();
    if (scope == null) {
      throw new IllegalStateException(
          "No @DistributedLock method is running on this thread. Call it through its bean and not"
              + " through 'this'; in a publisher, read LockHandle.class from the Reactor context");
    }
    return ScopeHandle.viewOf(scope);
  }

  private LockHandle open(Collection<String> keys, LockOptions options) {
    return ScopeHandle.owning(enter(null, keys, options));
  }

  /**
   * Blocks until the scope has started.
   *
   * @param method null for a handle
   * @throws Refusal if a key is busy or unavailable
   */
  LockScope enter(@Nullable String method, Collection<String> keys, LockOptions options) {
    LockScope scope =
        newScope(method, keys, options, stack.current(), stack.transaction.keys(), null);
    try {
      await(scope);
      scope.start();
      return scope;
    } catch (RuntimeException | Error e) {
      scope.exit();
      ended(scope, e);
      throw e;
    }
  }

  private void await(LockScope scope) {
    try {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      request(scope).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LockInterruptedException(scope.keys.get(0));
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Refusal refusal ? refusal : new IllegalStateException(e);
    }
  }

  LockScope newScope(
      @Nullable String method,
      Collection<String> keys,
      LockOptions options,
      @Nullable LockScope parent,
      @Nullable RetainedKeys transaction,
      @Nullable Object parentObservation) {
    List<String> checked = Keys.checked(keys);
    LockObserver.Watch watch = observer.start(method == null ? HANDLES : method, parentObservation);
    return new LockScope(method, checked, options, parent, transaction, watch);
  }

  /** The future fails with a {@link Refusal}, on one of the engine's threads. */
  CompletableFuture<?> request(LockScope scope) {
    LockOptions options = scope.options;
    Terms terms = termsOf(options);
    long waitNanos = options.waitTime().orElse(defaultWait).toNanos();
    return scope.request(missing -> runtime.engine().acquire(missing, terms, waitNanos));
  }

  /** A run of equal terms shares one object, which counts when many locks are held. */
  private Terms termsOf(LockOptions options) {
    Terms terms =
        new Terms(
            options.mode() == LockMode.SHARED,
            options.permits(),
            options.leaseTime().orElse(defaultLease).toMillis(),
            options.minHoldTime().toMillis());
    Terms last = lastTerms;
    if (last != null && last.equals(terms)) {
      return last;
    }
    lastTerms = terms;
    return terms;
  }

  /** Tells the observer of a call whose work never ran or was cancelled; null means the latter. */
  static void ended(LockScope scope, @Nullable Throwable failure) {
    if (scope.hasStarted()) {
      scope.verdict(failure);
    } else if (failure instanceof Refusal refusal) {
      scope.watch.waitEnded(refusal.isBusy() ? Outcome.BUSY : Outcome.UNAVAILABLE);
    } else if (failure instanceof LockInterruptedException) {
      scope.watch.waitEnded(Outcome.INTERRUPTED);
    } else {
      scope.watch.waitEnded(failure == null ? Outcome.CANCELLED : Outcome.REFUSED);
    }
  }
}
