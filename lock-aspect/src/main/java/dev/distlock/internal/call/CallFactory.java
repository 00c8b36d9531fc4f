package dev.distlock.internal.call;

import static dev.distlock.internal.call.CallReport.LOG;

import dev.distlock.LockKeyCustomizer;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.call.LockRequest.Minimum;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Schedule;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Makes each {@link LockedCall}, and has what the calls of one application context share.
 *
 * @param transactions gives those of the present thread
 * @param defaults has a value for each option that a property can set
 */
public record CallFactory(
    LockRuntime runtime,
    CallStack stack,
    CancelledCalls cancelled,
    Supplier<Transactions> transactions,
    LockObserver observer,
    ReadGuard reads,
    @Nullable LockKeyCustomizer customizer,
    LockOptions defaults) {

  /** Returns a request for each annotation whose condition holds, in the order written. */
  public List<LockRequest> requests(Invocation invocation) {
    Object target = invocation.joinPoint().getTarget();
    Object[] args = invocation.joinPoint().getArgs();
    List<LockRequest> requests = new ArrayList<>(1);
    for (Declaration lock = invocation.declaration(); lock != null; lock = lock.next()) {
      if (lock.applies(target, args)) {
        NamedKeys keys = NamedKeys.of(lock.keys(target, args), customizer);
        LockRequest request = request(keys, lock.options(), lock);
        Schedule.Period period = lock.tick();
        if (period != null) {
          requests.add(claim(period, invocation, request));
        }
        requests.add(request);
      } else if (LOG.isDebugEnabled()) {
        LOG.debug("A lock is not taken by " + lock.name() + ", because its condition is false");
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
        false,
        job.declaration());
  }

  /** Returns a caller's name with the key that it stands for now. */
  public NamedKeys named(String name) {
    return NamedKeys.of(Collections.singletonList(name), customizer);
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
        options.freshReads().or(defaults::freshReads).orElseThrow(),
        declaration);
  }

  /** Returns a handle's call, which holds nothing yet. */
  public LockedCall create(Collection<String> names, LockOptions options) {
    return create(null, List.of(request(NamedKeys.of(names, customizer), options, null)));
  }

  /**
   * Returns a call inside this thread's locked method and transaction. It holds nothing yet.
   *
   * @param method null for a handle
   */
  public LockedCall create(@Nullable String method, List<LockRequest> requests) {
    Map<String, LockedCall> threadLocks = stack.threadLocksAmong(requests);
    var caller = new Caller(stack.current(), threadLocks, transactions.get(), null);
    return new LockedCall(this, method, requests, caller);
  }

  /**
   * Returns a future that ends as a step of the engine does, on a thread that may run users' code.
   */
  public CompletableFuture<?> offTheEngine(CompletableFuture<?> step) {
    return step.isDone() ? step : step.whenCompleteAsync((done, failure) -> {}, callbacks());
  }

  /** Returns where to complete users' futures, whose callbacks may block. */
  public Executor callbacks() {
    return runtime.callbacks();
  }
}
