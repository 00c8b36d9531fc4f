package dev.distlock.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.Futures;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.JobMark;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.Unforeseen;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The request of a scheduled job, whose run is lost if it is refused. It asks again, until its
 * limit or a shutdown, in two cases:
 *
 * <ul>
 *   <li>The store is unavailable.
 *   <li>The request has a {@link JobMark}, and the key's holder has another. Any other holder may
 *       be running this very job, as an older release or another library does, so to wait for it
 *       would run the job twice.
 * </ul>
 *
 * <p>Each try is an ordinary request. One that got no answer may have taken the key, but its claim
 * gives that back, and the next try is not told "busy" until it has. Each try is started by the end
 * of the last. Only a withdrawal and the alarm at the limit run beside them.
 */
public final class RepeatedRequest implements KeyRequest {

  /**
   * How long each later try waits. That paces the tries, and is the longest that a new holder goes
   * unnoticed. It also lets another node give back a key that it took with no answer.
   */
  private static final long SHORT_WAIT_NANOS = MILLISECONDS.toNanos(250);

  private final NodeParts node;
  private final Clock clock;
  private final LongFunction<KeyRequest> tryWithWait;
  private final JobMark job;
  private final long waitUntil;
  private final long limit;
  private final CompletableFuture<List<Hold>> answer = new CompletableFuture<>();

  @GuardedBy("this")
  private @Nullable KeyRequest latestTry;

  /** What the caller is told if the time runs out. Null during the first try. */
  private volatile @Nullable Refusal latestRefusal;

  private volatile boolean hasMetAnotherJob;

  RepeatedRequest(
      NodeParts node,
      LongFunction<KeyRequest> tryWithWait,
      JobMark job,
      long waitUntil,
      long limit) {
    this.node = node;
    this.clock = node.clock();
    this.tryWithWait = tryWithWait;
    this.job = job;
    this.waitUntil = waitUntil;
    this.limit = limit;
  }

  @Override
  public CompletableFuture<List<Hold>> answer() {
    return answer;
  }

  @Override
  public CompletableFuture<?> withdraw() {
    answer.cancel(false);
    return withdrawLatestTry();
  }

  /** Returns whether it has seen a different job with one of its keys. */
  public boolean hasMetAnotherJob() {
    return hasMetAnotherJob;
  }

  private CompletableFuture<?> withdrawLatestTry() {
    KeyRequest made;
    synchronized (this) {
      made = latestTry;
    }
    return made == null ? Hold.DONE : made.withdraw();
  }

  /** Makes one try. The monitor is held across it, so that a withdrawal misses none. */
  void ask(long waitNanos) {
    KeyRequest made;
    synchronized (this) {
      if (answer.isDone()) {
        return;
      }
      made = tryWithWait.apply(waitNanos);
      latestTry = made;
    }
    made.answer()
        .whenComplete(
            (holds, failure) ->
                step(
                    failure == null
                        ? () -> won(holds)
                        : () -> refused(Futures.cause(failure), waitNanos)));
  }

  /** A future would swallow what a step throws, and the caller would wait for good. */
  private void step(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException | Error e) {
      Unforeseen.log("asking again for a lock", e);
      fail(e);
    }
  }

  /**
   * The alarm may be late, as after a pause of the JVM. Past the limit, a period's key may be free
   * only because it has expired after another node's run.
   */
  private void won(List<Hold> holds) {
    if (latestRefusal != null && clock.now() >= limit) {
      giveUp();
    } else {
      answer.complete(holds);
    }
  }

  private void refused(Throwable failure, long waitNanos) {
    if (failure instanceof Refusal refusal && refusal.isBusy() && !job.isNone()) {
      lookAtHolder(refusal, waitNanos);
    } else if (failure instanceof Refusal refusal && mayPass(refusal)) {
      askAgain(refusal, nextWait());
    } else {
      fail(failure);
    }
  }

  private void lookAtHolder(Refusal busy, long waitNanos) {
    node.store()
        .inspect(busy.key())
        .whenComplete(
            (key, fault) ->
                step(
                    fault == null
                        ? () -> holderSeen(key, busy, waitNanos)
                        : () ->
                            refused(
                                Refusal.storeFault(busy.key(), StoreFault.of(fault)), waitNanos)));
  }

  private void holderSeen(Optional<KeyStatus> key, Refusal busy, long waitNanos) {
    if (key.isEmpty()) {
      askAgain(busy, nextWait()); // A slightly later tick would have found it free.
      return;
    }
    JobMark holder = JobMark.ofHolder(key.get());
    if (!holder.isNone() && !holder.equals(job)) {
      hasMetAnotherJob = true;
      askAgain(busy, nextWait());
    } else if (holder.equals(job) && waitNanos > 0) {
      // That may be the try itself, granted the key as it gave up. One with no wait gets no grant.
      askAgain(busy, 0);
    } else {
      fail(busy);
    }
  }

  private static boolean mayPass(Refusal refusal) {
    return switch (refusal.kind()) {
      case NO_ANSWER, LOST_WHILE_WAITING -> true;
      case STORE_FAULT ->
          refusal.getCause() instanceof StoreFault fault
              && fault.kind() != StoreFault.Kind.PERMANENT;
      case BUSY, OVERLOADED, SHUTTING_DOWN -> false;
    };
  }

  private long nextWait() {
    return Math.max(SHORT_WAIT_NANOS, waitUntil - clock.now());
  }

  private void askAgain(Refusal refusal, long waitNanos) {
    boolean wasFirstTry = latestRefusal == null;
    latestRefusal = refusal;
    if (clock.now() >= limit) {
      giveUp();
      return;
    }
    // The scheduler waits for its running tasks, so a job that went on would hold up the shutdown.
    if (!node.waitPolicy().isRunning()) {
      // As for any wait that is cut short. "Busy" would blame the other job for the lost run.
      fail(refusal.isBusy() && hasMetAnotherJob ? Refusal.shuttingDown(refusal.key()) : refusal);
      return;
    }
    if (wasFirstTry) {
      Clock.Alarm atLimit = clock.at(limit, this::giveUp);
      answer.whenComplete((holds, failure) -> atLimit.cancel());
    }
    ask(waitNanos);
  }

  private void giveUp() {
    fail(requireNonNull(latestRefusal));
  }

  /** Does nothing if the request has ended already, since its holds may be in use. */
  private void fail(Throwable failure) {
    if (answer.completeExceptionally(failure)) {
      withdrawLatestTry();
    }
  }
}
