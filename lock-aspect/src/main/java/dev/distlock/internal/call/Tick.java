package dev.distlock.internal.call;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Period;
import dev.distlock.internal.engine.KeyRequest;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.engine.RepeatedRequest;
import dev.distlock.internal.store.JobMark;
import dev.distlock.internal.store.LeaseSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.util.ClassUtils;

/**
 * A call of a {@code oncePerPeriod} method. It takes a key for its period, and then the method's
 * own. A refusal would cost the fleet a run, so it asks again for as long as it has time left.
 */
final class Tick {

  private static final long USUAL_PATIENCE_NANOS = MINUTES.toNanos(1);

  private final Declaration job;
  private final Period period;

  /** Names the job in Redis, so all releases must agree on it. */
  private final String method;

  /** For how long after its due time it keeps trying. */
  private final Duration patience;

  private Tick(Declaration job, Period period, String method, Duration patience) {
    this.job = job;
    this.period = period;
    this.method = method;
    this.patience = patience;
  }

  /** Returns the requests of a tick, given those that its annotations make of any call. */
  static List<LockRequest> requests(
      Declaration job, Period period, Invocation invocation, List<LockRequest> own) {
    String type = ClassUtils.getUserClass(invocation.joinPoint().getTarget()).getSimpleName();
    long patience =
        own.stream()
            .filter(LockRequest::isOncePerPeriod)
            .mapToLong(Tick::patienceOf)
            .min()
            .orElseThrow();
    var tick =
        new Tick(
            job, period, type + "." + invocation.method().getName(), Duration.ofNanos(patience));
    List<LockRequest> requests = new ArrayList<>();
    for (LockRequest request : own) {
      if (request.isOncePerPeriod()) {
        // First, so that a node that has nothing to run does not make the job's key busy.
        requests.add(tick.forPeriod(request));
        requests.add(request.madeBy(tick, JobMark.of(tick.method)));
      } else {
        requests.add(request.madeBy(tick, JobMark.NONE));
      }
    }
    return requests;
  }

  /**
   * A job keeps a {@code minHoldTime} while some nodes know no periods, as those of ShedLock. That
   * hold is the only trace of their run, so a try must come before it ends. The other half of it is
   * left for the difference between clocks.
   */
  private static long patienceOf(LockRequest own) {
    long minHold = MILLISECONDS.toNanos(own.spec().minHoldMillis());
    long safe = minHold == 0 ? USUAL_PATIENCE_NANOS : Math.min(USUAL_PATIENCE_NANOS, minHold / 2);
    return Math.max(safe, own.waitNanos());
  }

  /** The period's key names the method, since several jobs may share their own key. */
  private LockRequest forPeriod(LockRequest own) {
    long hold = period.shortestHold().toMillis();
    return new LockRequest(
        NamedKeys.unnamed(own.keys().get(0) + "@" + method + ":" + period.name()),
        new LeaseSpec(/* shared= */ false, 1, own.spec().leaseMillis(), hold),
        period.isHeldFromEndOfRun() ? MinHoldTime.AFTER_THE_WORK : MinHoldTime.REST_OF_PERIOD,
        /* waitNanos= */ 0,
        own.maxHoldNanos(),
        own.untilTransactionEnds(),
        /* freshReads= */ false,
        own.declaration(),
        this);
  }

  /** Asks for keys, and again for as long as the tick has time left. */
  KeyRequest ask(LockEngine engine, List<String> keys, LeaseSpec spec, long waitNanos) {
    RepeatedRequest made = engine.requestRepeatedly(keys, spec, waitNanos, nanosLeft());
    made.answer()
        .whenComplete(
            (holds, failure) -> {
              // The other nodes skipped while this one had the period, so a quiet skip would hide
              // a run that no node makes.
              if (failure instanceof Refusal refusal
                  && refusal.isBusy()
                  && made.hasMetAnotherJob()) {
                job.keptOutByAnotherJob(refusal.key());
              }
            });
    return made;
  }

  /** Returns for how much longer it may try; 0 once that time is over. */
  long nanosLeft() {
    Duration left = period.timeLeft(patience);
    return left.isNegative() ? 0 : left.toNanos();
  }

  /** Returns for how long the period stays taken, if the run begins now. */
  long millisToHoldPeriod() {
    return period.holdFromNow().toMillis();
  }
}
