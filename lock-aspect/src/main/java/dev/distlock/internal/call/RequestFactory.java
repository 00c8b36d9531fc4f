package dev.distlock.internal.call;

import dev.distlock.LockKeyCustomizer;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Schedule;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Turns annotations and options into {@link LockRequest}s, with the defaults filled in. */
public final class RequestFactory {

  private static final Log LOG = LogFactory.getLog(RequestFactory.class);

  private final @Nullable LockKeyCustomizer customizer;
  private final LockOptions defaults;

  /** The defaults have a value for each option that a property can set. */
  public RequestFactory(@Nullable LockKeyCustomizer customizer, LockOptions defaults) {
    this.customizer = customizer;
    this.defaults = defaults;
  }

  /** Returns a request for each annotation whose condition holds, in the order written. */
  public List<LockRequest> of(Invocation invocation) {
    Object target = invocation.joinPoint().getTarget();
    Object[] args = invocation.joinPoint().getArgs();
    List<LockRequest> requests = new ArrayList<>(1);
    for (Declaration lock = invocation.declaration(); lock != null; lock = lock.next()) {
      if (lock.applies(target, args)) {
        LockRequest request = create(named(lock.keys(target, args)), lock.options(), lock);
        Schedule.Period period = lock.tick();
        if (period != null) {
          // First, so that a node that has nothing to run does not make the job's key busy.
          requests.add(forPeriod(period, invocation, request));
        }
        requests.add(request);
      } else if (LOG.isDebugEnabled()) {
        LOG.debug("A lock is not taken by " + lock.name() + ", because its condition is false");
      }
    }
    return requests;
  }

  /** Returns the request of a handle. */
  public LockRequest of(NamedKeys keys, LockOptions options) {
    return create(keys, options, null);
  }

  /** Returns a caller's names with the keys that they stand for now. */
  public NamedKeys named(Collection<String> names) {
    return NamedKeys.of(names, customizer);
  }

  /** The period's key names the method, since several jobs may share their own key. */
  private static LockRequest forPeriod(
      Schedule.Period period, Invocation invocation, LockRequest job) {
    String type = ClassUtils.getUserClass(invocation.joinPoint().getTarget()).getSimpleName();
    String method = type + "." + invocation.method().getName();
    return new LockRequest(
        NamedKeys.unnamed(job.keys().get(0) + "@" + method + ":" + period.name()),
        new LeaseSpec(/* shared= */ false, 1, job.spec().leaseMillis(), period.holdMillis()),
        period.fromEnd() ? MinHoldTime.AFTER_THE_WORK : MinHoldTime.ALWAYS,
        /* waitNanos= */ 0,
        job.maxHoldNanos(),
        job.untilTransactionEnds(),
        /* freshReads= */ false,
        job.declaration());
  }

  private LockRequest create(
      NamedKeys keys, LockOptions options, @Nullable Declaration declaration) {
    return new LockRequest(
        keys,
        new LeaseSpec(
            options.mode() == LockMode.SHARED,
            options.permits(),
            options.leaseTime().or(defaults::leaseTime).orElseThrow().toMillis(),
            options.minHoldTime().toMillis()),
        declaration == null || declaration.annotation().minHoldOnFailure()
            ? MinHoldTime.ALWAYS
            : MinHoldTime.UNLESS_FAILED,
        options.waitTime().or(defaults::waitTime).orElseThrow().toNanos(),
        options.maxHoldTime().or(defaults::maxHoldTime).orElseThrow().toNanos(),
        options.untilTransactionEnds(),
        options.freshReads().or(defaults::freshReads).orElseThrow(),
        declaration);
  }
}
