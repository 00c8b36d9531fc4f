package dev.distlock.internal.call;

import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes each {@link LockedCall}, with the application's engine, observer and default times. */
public final class CallFactory {

  private final LockRuntime runtime;
  private final CallStack stack;
  private final Supplier<@Nullable TransactionHolds> threadTransaction;
  private final LockObserver observer;
  private final List<ReadGuard> readGuards;
  private final LockOptions defaults;

  /** The defaults must have a value for each option that a property can set. */
  public CallFactory(
      LockRuntime runtime,
      CallStack stack,
      Supplier<@Nullable TransactionHolds> threadTransaction,
      LockObserver observer,
      List<ReadGuard> readGuards,
      LockOptions defaults) {
    this.runtime = runtime;
    this.stack = stack;
    this.threadTransaction = threadTransaction;
    this.observer = observer;
    this.readGuards = readGuards;
    this.defaults = defaults;
  }

  /** Returns a request for each annotation whose condition holds, in the order written. */
  public List<LockRequest> requests(Invocation invocation) {
    Object target = invocation.joinPoint().getTarget();
    Object[] args = invocation.joinPoint().getArgs();
    List<LockRequest> requests = new ArrayList<>(1);
    for (Declaration lock = invocation.declaration(); lock != null; lock = lock.next()) {
      if (lock.applies(target, args)) {
        requests.add(request(lock.keys(target, args), lock.options(), lock));
      } else {
        CallLog.conditionFalse(lock);
      }
    }
    return requests;
  }

  private LockRequest request(
      Collection<String> keys, LockOptions options, @Nullable Declaration declaration) {
    return new LockRequest(
        KeyLimits.checked(keys),
        new LeaseSpec(
            options.mode() == LockMode.SHARED,
            options.permits(),
            options.leaseTime().or(defaults::leaseTime).orElseThrow().toMillis(),
            options.minHoldTime().toMillis()),
        options.waitTime().or(defaults::waitTime).orElseThrow().toNanos(),
        options.maxHoldTime().or(defaults::maxHoldTime).orElseThrow().toNanos(),
        options.untilTransactionEnds(),
        options.freshReads().or(defaults::freshReads).orElseThrow() ? readGuards : List.of(),
        declaration);
  }

  /** Returns a call that has no annotation, and holds nothing yet. */
  public LockedCall create(@Nullable String method, Collection<String> keys, LockOptions options) {
    return create(method, List.of(request(keys, options, null)));
  }

  /** Returns a call inside this thread's locked method and transaction. It holds nothing yet. */
  public LockedCall create(@Nullable String method, List<LockRequest> requests) {
    return create(method, requests, stack.current(), threadTransaction(), null);
  }

  /**
   * Returns a call that holds nothing yet.
   *
   * @param method null for a handle
   */
  public LockedCall create(
      @Nullable String method,
      List<LockRequest> requests,
      @Nullable LockedCall parent,
      @Nullable TransactionHolds transaction,
      @Nullable Object parentObservation) {
    Holder holder = new Holder(method);
    LockObserver.Watch watch = observer.start(holder.method, parentObservation);
    var caller = new Caller(parent, stack.threadLocksAmong(requests), transaction);
    return new LockedCall(runtime, holder, requests, caller, watch);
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
