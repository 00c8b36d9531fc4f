package dev.distlock.internal.call;

import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LeaseSpec;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes each {@link LockedCall}, with the application's engine, observer and default times. */
public final class CallFactory {
  private static final String HANDLES = "DistributedLocks.acquire";

  private final LockRuntime runtime;
  private final CallStack stack;
  private final Supplier<@Nullable TransactionHolds> threadTransaction;
  private final LockObserver observer;
  private final List<ReadGuard> readGuards;
  private final boolean defaultFreshReads;
  private final Duration defaultWait;
  private final Duration defaultLease;

  public CallFactory(
      LockRuntime runtime,
      CallStack stack,
      Supplier<@Nullable TransactionHolds> threadTransaction,
      LockObserver observer,
      List<ReadGuard> readGuards,
      boolean defaultFreshReads,
      Duration defaultWait,
      Duration defaultLease) {
    this.runtime = runtime;
    this.stack = stack;
    this.threadTransaction = threadTransaction;
    this.observer = observer;
    this.readGuards = readGuards;
    this.defaultFreshReads = defaultFreshReads;
    this.defaultWait = defaultWait;
    this.defaultLease = defaultLease;
  }

  /** Returns a call inside this thread's locked method and transaction. It holds nothing yet. */
  public LockedCall create(@Nullable String method, Collection<String> keys, LockOptions options) {
    return create(method, keys, options, stack.current(), threadTransaction(), null);
  }

  /**
   * Returns a call that holds nothing yet.
   *
   * @param method null for a handle
   */
  public LockedCall create(
      @Nullable String method,
      Collection<String> keys,
      LockOptions options,
      @Nullable LockedCall parent,
      @Nullable TransactionHolds transaction,
      @Nullable Object parentObservation) {
    var request =
        new LockRequest(
            KeyLimits.checked(keys),
            new LeaseSpec(
                options.mode() == LockMode.SHARED,
                options.permits(),
                options.leaseTime().orElse(defaultLease).toMillis(),
                options.minHoldTime().toMillis()),
            options.waitTime().orElse(defaultWait).toNanos(),
            options.untilTransactionEnds(),
            options.freshReads().orElse(defaultFreshReads) ? readGuards : List.of());
    LockObserver.Watch watch = observer.start(method == null ? HANDLES : method, parentObservation);
    return new LockedCall(runtime.engine(), method, request, parent, transaction, watch);
  }

  public CallStack stack() {
    return stack;
  }

  /** Returns the holds of this thread's transaction; null outside one. */
  public @Nullable TransactionHolds threadTransaction() {
    return threadTransaction.get();
  }

  /** Returns where to complete users' futures, whose callbacks may block. */
  public Executor callbacks() {
    return runtime.callbacks();
  }
}
