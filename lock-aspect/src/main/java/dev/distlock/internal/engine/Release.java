package dev.distlock.internal.engine;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.Unforeseen;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Removes an owner from the store. The attempts go on until one is answered, even after the caller
 * has stopped waiting. It needs no monitor, since each step is started by the end of the last.
 */
final class Release {

  private final LockStore store;
  private final Clock clock;
  private final PendingReleases pending;
  private final Owner owner;
  private final MinimumHold minimumHold;
  private final Runnable onKeyGone;
  private final CompletableFuture<Boolean> done;

  private int faults;

  /** Whether an attempt that got no answer may have removed the owner. */
  private boolean mayHaveRun;

  /** Whether {@link PendingReleases#isDelayed} counts this release. */
  private boolean delayed;

  /**
   * Starts the timeout; {@link #send} must follow, or {@link #finish} if there is nothing to
   * remove.
   *
   * @param onKeyGone runs, before {@link #done} completes, if the owner surely had no hold left
   */
  Release(NodeParts node, Owner owner, MinimumHold minimumHold, Runnable onKeyGone) {
    this.store = node.store();
    this.clock = node.clock();
    this.pending = node.pendingReleases();
    this.owner = owner;
    this.minimumHold = minimumHold;
    this.onKeyGone = onKeyGone;
    pending.waitBegan();
    done = clock.timeout(node.timeoutNanos());
    done.thenRun(pending::waitEnded);
  }

  /** Completes with the store's answer or after the store timeout, and never fails. */
  CompletableFuture<?> done() {
    return done;
  }

  /** Notes that a later ask may reach the store first, and find this owner in the way. */
  void markDelayed() {
    if (!delayed) {
      delayed = true;
      pending.delayBegan(owner.key());
    }
  }

  /** Makes one attempt. The parameter is that of {@link LockStore#release}. */
  void send(boolean barLateAsks) {
    long keepMillis = minimumHold.isNone() ? 0 : minimumHold.millisLeftAt(clock.now());
    store
        .release(owner, keepMillis, barLateAsks)
        .whenComplete((owned, failure) -> attemptEnded(owned, failure, barLateAsks));
  }

  private void attemptEnded(Boolean owned, @Nullable Throwable failure, boolean barLateAsks) {
    try {
      if (failure == null) {
        answered(owned);
      } else {
        failed(StoreFault.of(failure), barLateAsks);
      }
    } catch (RuntimeException | Error e) {
      Unforeseen.log("releasing lock " + Text.quote(owner.key()), e);
    }
  }

  private void answered(boolean owned) {
    // "Not yours" shows a loss only if no earlier attempt can have removed the owner. And once the
    // timeout has let the caller go, there is nobody to tell.
    if (!owned && !mayHaveRun && !done.isDone()) {
      onKeyGone.run();
    }
    finish();
  }

  private void failed(StoreFault fault, boolean barLateAsks) {
    mayHaveRun |= fault.kind() == StoreFault.Kind.IN_DOUBT;
    faults++;
    boolean hasRoom = faults > 1 || pending.retriesBegan();
    if (hasRoom && fault.kind() != StoreFault.Kind.PERMANENT) {
      markDelayed();
      clock.after(Backoff.nanosAfter(faults), () -> send(barLateAsks));
    } else {
      finish();
    }
  }

  void finish() {
    if (delayed) {
      pending.delayEnded(owner.key());
    }
    if (faults > 0) {
      pending.retriesEnded();
    }
    done.complete(true);
  }
}
