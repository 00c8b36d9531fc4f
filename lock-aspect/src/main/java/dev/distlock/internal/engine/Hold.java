package dev.distlock.internal.engine;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One caller's possession of one key. Safe to use from any thread. Its futures never fail. */
public final class Hold {

  /** The future of a step that has nothing to wait for. */
  public static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(null);

  private final Lease lease;
  private final KeyQueue queue;
  private final long token;
  volatile Occupant description = Occupant.THIS_PROCESS;

  private volatile @Nullable Loss loss;
  private volatile Runnable lossListener = () -> {};
  private volatile @Nullable CompletableFuture<?> ending;

  Hold(Lease lease, long token) {
    this.lease = lease;
    this.queue = lease.queue;
    this.token = token;
  }

  public String key() {
    return queue.key;
  }

  public long fencingToken() {
    return token;
  }

  /** Reads the clock itself, so the answer is right even if the timer thread is late. */
  public boolean isHeld() {
    if (ending != null) {
      return false;
    }
    synchronized (queue) {
      if (lease.isValidAt(queue.engine.clock.now())) {
        return true;
      }
    }
    queue.run(lease::check);
    return false;
  }

  /** Returns why the lock ended before this hold did; null if it is not known to have. */
  public @Nullable Loss loss() {
    return loss;
  }

  /**
   * Says who holds, and who listens for a loss that is noticed before the release. A loss that came
   * before this call is not announced: check {@link #isHeld} afterwards.
   *
   * @param holder for logs and refusals
   * @param onLoss must not block
   */
  public void assignTo(Holder holder, Runnable onLoss) {
    description = holder;
    lossListener = onLoss;
  }

  /** Checks with the store, for up to its timeout. Then {@link #isHeld} has any answer it gave. */
  public CompletableFuture<?> confirm() {
    CompletableFuture<Boolean> done = queue.engine.clock.timeout(queue.engine.timeout);
    queue.run(() -> lease.confirm(done));
    return done;
  }

  /** Loses the lock. Renewal stops, so the key is free after the release, or one lease later. */
  public void overstayed() {
    unlessEnded(() -> lease.overstayed(this));
  }

  /** Keeps the key taken for at least this long from now, even after the release. */
  public void keepFor(long millis) {
    unlessEnded(() -> lease.keepFor(millis));
  }

  /**
   * Ends the hold. The future completes when the key is free or passed on, or after the store
   * timeout; {@link #loss} then tells whether the lock lasted. Later calls change nothing.
   */
  public CompletableFuture<?> release() {
    return end(true);
  }

  /** Ends a hold under which no work was done, so that no minimum hold is owed. */
  public CompletableFuture<?> abandon() {
    return end(false);
  }

  private CompletableFuture<?> end(boolean used) {
    unlessEnded(() -> ending = lease.release(this, used));
    return requireNonNull(ending);
  }

  /** The lease may have passed to another hold by then. */
  private void unlessEnded(Runnable event) {
    queue.run(
        () -> {
          if (ending == null) {
            event.run();
          }
        });
  }

  /** The holder is told first, since writing the log line may take a while. */
  void lost(Loss reason) {
    if (loss == null) {
      loss = reason;
      if (ending == null) {
        queue.afterwards(() -> lossListener.run());
      }
      queue.engine.losses.increment();
      queue.warn("was lost: " + reason.reason());
    }
  }
}
