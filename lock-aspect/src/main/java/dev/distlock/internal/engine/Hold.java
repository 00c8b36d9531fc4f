package dev.distlock.internal.engine;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.store.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One caller's possession of one key. Safe to use from any thread. Its futures never fail. */
public final class Hold {

  /** The future of a step that has nothing to wait for. */
  public static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(null);

  private final Lease lease;
  private final KeyMutex mutex;
  private final Clock clock;
  private final long timeoutNanos;
  private final String key;
  private final long fencingToken;

  private volatile Occupant occupant = Occupant.THIS_PROCESS;
  private volatile Runnable lossListener = () -> {};

  // Each of these is set at most once, in an event.
  private volatile @Nullable Loss loss;
  private volatile @Nullable CompletableFuture<?> freed;

  Hold(Lease lease, KeyMutex mutex, NodeParts node, String key, long fencingToken) {
    this.lease = lease;
    this.mutex = mutex;
    this.clock = node.clock();
    this.timeoutNanos = node.timeoutNanos();
    this.key = key;
    this.fencingToken = fencingToken;
  }

  public String key() {
    return key;
  }

  public long fencingToken() {
    return fencingToken;
  }

  /**
   * Reads the clock itself, so the answer is right even if the timer thread is late. After a false,
   * {@link #loss} has the reason, unless the hold was ended first.
   */
  public boolean isHeld() {
    if (hasEnded()) {
      return false;
    }
    if (mutex.read(() -> lease.isValidAt(clock.now()))) {
      return true;
    }
    mutex.run(lease::checkHeld);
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
    occupant = holder;
    lossListener = onLoss;
  }

  /** Checks with the store, for up to its timeout. Then {@link #isHeld} has any answer it gave. */
  public CompletableFuture<?> confirm() {
    CompletableFuture<Boolean> done = clock.timeout(timeoutNanos);
    mutex.run(() -> lease.confirm(done));
    return done;
  }

  /** Loses the lock. Renewal stops, so the key is free after the release, or one lease later. */
  public void takeAway(Loss why) {
    unlessEnded(() -> lease.takeAway(why));
  }

  /** Keeps the key taken for at least this long from now, even after the release. */
  public void keepFor(long millis) {
    unlessEnded(() -> lease.keepFor(millis));
  }

  /**
   * Ends the hold. The future completes when the key is free or passed on, or after the store
   * timeout; {@link #loss} then tells whether the lock lasted. Later calls, also of {@link
   * #abandon}, return the same future.
   */
  public CompletableFuture<?> release() {
    return end(lease::release);
  }

  /** Ends a hold under which no work was done, so that no minimum hold is owed. */
  public CompletableFuture<?> abandon() {
    return end(lease::abandon);
  }

  /** One event both ends the hold and stores its future, so no caller is told "done" early. */
  private CompletableFuture<?> end(Supplier<CompletableFuture<?>> ending) {
    unlessEnded(() -> freed = ending.get());
    return requireNonNull(freed);
  }

  /** Once this hold has ended, the lease may be another hold's, and must be left alone. */
  private void unlessEnded(Runnable event) {
    mutex.run(
        () -> {
          if (!hasEnded()) {
            event.run();
          }
        });
  }

  private boolean hasEnded() {
    return freed != null;
  }

  // For its lease.

  Occupant occupant() {
    return occupant;
  }

  void lost(Loss reason) {
    loss = reason;
    if (!hasEnded()) {
      mutex.afterwards(() -> lossListener.run());
    }
  }
}
