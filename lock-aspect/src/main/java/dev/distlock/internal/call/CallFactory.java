package dev.distlock.internal.call;

import dev.distlock.LockKeyCustomizer;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.call.LockRequest.Minimum;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Schedule;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Makes each {@link LockedCall}, with the application's engine, observer and default times. */
public final class CallFactory {

  final LockRuntime runtime;

  private final CancelledCalls cancelled = new CancelledCalls();
  private final CallStack stack;
  private final Supplier<Transactions> threadTransactions;
  private final LockObserver observer;
  private final ReadGuard reads;
  private final @Nullable LockKeyCustomizer customizer;
  private final LockOptions defaults;

  /** The defaults must have a value for each option that a property can set. */
  public CallFactory(
      LockRuntime runtime,
      CallStack stack,
      Supplier<Transactions> threadTransactions,
      LockObserver observer,
      ReadGuard reads,
      @Nullable LockKeyCustomizer customizer,
      LockOptions defaults) {
    this.runtime = runtime;
    this.stack = stack;
    this.threadTransactions = threadTransactions;
    this.observer = observer;
    this.reads = reads;
    this.customizer = customizer;
    this.defaults = defaults;
  }

  /** Returns a request for each annotation whose condition holds, in the order written. */
  public List<LockRequest> requests(Invocation invocation) {
    Object target = invocation.joinPoint().getTarget();
    Object[] args = invocation.joinPoint().getArgs();
    List<LockRequest> requests = new ArrayList<>(1);
    for (Declaration lock = invocation.declaration(); lock != null; lock = lock.next()) {
      if (lock.applies(target, args)) {
        LockRequest request = request(named(lock.keys(target, args)), lock.options(), lock);
        Schedule.Period period = lock.tick();
        if (period != null) {
          requests.add(claim(period, invocation, request));
        }
        requests.add(request);
      } else {
        CallReport.conditionFalse(lock);
      }
    }
    return requests;
  }

  /**
   * It is taken first, so that a node that has nothing to run does not make the job's key busy. It
   * names the method, since several jobs may share a key.
   */
  private static LockRequest claim(Schedule.Period period, Invocation invocation, LockRequest job) {
    String type = ClassUtils.getUserClass(invocation.joinPoint().getTarget()).getSimpleName();
    String method = type + "." + invocation.method().getName();
    return new LockRequest(
        NamedKeys.unnamed(job.keys().get(0) + "@" + method + ":" + period.name()),
        new LeaseSpec(false, 1, job.spec().leaseMillis(), period.holdMillis()),
        period.fromEnd() ? Minimum.AFTER_THE_WORK : Minimum.ALWAYS,
        0,
        job.maxHoldNanos(),
        job.untilTransactionEnds(),
        ReadGuard.NONE,
        job.declaration());
  }

  NamedKeys named(Collection<String> names) {
    return NamedKeys.of(names, customizer);
  }

  /** Returns the final key for a caller's name. */
  public String keyOf(String name) {
    return named(Collections.singletonList(name)).keys().get(0);
  }

  LockRequest request(NamedKeys keys, LockOptions options, @Nullable Declaration declaration) {
    return new LockRequest(
        keys,
        new LeaseSpec(
            options.mode() == LockMode.SHARED,
            options.permits(),
            options.leaseTime().or(defaults::leaseTime).orElseThrow().toMillis(),
            options.minHoldTime().toMillis()),
        declaration == null || declaration.annotation().minHoldOnFailure()
            ? Minimum.ALWAYS
            : Minimum.UNLESS_FAILED,
        options.waitTime().or(defaults::waitTime).orElseThrow().toNanos(),
        options.maxHoldTime().or(defaults::maxHoldTime).orElseThrow().toNanos(),
        options.untilTransactionEnds(),
        options.freshReads().or(defaults::freshReads).orElseThrow() ? reads : ReadGuard.NONE,
        declaration);
  }

  /** Returns a handle's call, which holds nothing yet. */
  public LockedCall create(Collection<String> names, LockOptions options) {
    return create(null, List.of(request(named(names), options, null)));
  }

  /** Returns a call inside this thread's locked method and transaction. It holds nothing yet. */
  public LockedCall create(@Nullable String method, List<LockRequest> requests) {
    return create(method, requests, stack.current(), threadTransactions(), null);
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
      Transactions transactions,
      @Nullable Object parentObservation) {
    Holder holder = new Holder(method);
    LockObserver.Watch watch = observer.start(holder.method, parentObservation);
    var caller = new Caller(parent, stack.threadLocksAmong(requests), transactions);
    return new LockedCall(this, holder, requests, caller, watch);
  }

  public CancelledCalls cancelled() {
    return cancelled;
  }

  public CallStack stack() {
    return stack;
  }

  public Transactions threadTransactions() {
    return threadTransactions.get();
  }

  /** Returns where to complete users' futures, whose callbacks may block. */
  public Executor callbacks() {
    return runtime.callbacks();
  }
}
