package dev.distlock.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.LockLostException;
import dev.distlock.internal.call.LockRequest.Minimum;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.Loss;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A hold and all who rely on it: the call that took it, calls that re-entered, and transactions.
 * The last to leave releases it.
 */
final class ReentrantHold {

  final Hold hold;
  final boolean shared;

  /** Who acquired the key. */
  final Holder holder;

  /** Completes when the last user has left. */
  final CompletableFuture<?> unused = new CompletableFuture<>();

  /** Where a user was when its {@code maxHoldTime} passed. */
  private volatile @Nullable Throwable stuck;

  /** Each is a {@link LockedCall} or a {@link TransactionHolds}. */
  @GuardedBy("this")
  private final List<Object> users = new ArrayList<>(2);

  /** Changed under the monitor. */
  private volatile Minimum minimum = Minimum.UNLESS_FAILED;

  ReentrantHold(Hold hold, boolean shared, LockedCall first) {
    this.hold = hold;
    this.shared = shared;
    holder = first.holder;
    users.add(first);
    hold.assignTo(holder, () -> calls().forEach(call -> call.keyLost(hold.key())));
  }

  private synchronized List<LockedCall> calls() {
    return users.stream().filter(LockedCall.class::isInstance).map(LockedCall.class::cast).toList();
  }

  /** Returns false if the key has been released. */
  synchronized boolean join(Object user) {
    return !users.isEmpty() && users.add(user);
  }

  /** A handle belongs to no call stack, so it neither re-enters a call nor is re-entered by one. */
  synchronized boolean reenter(LockedCall call) {
    return calls().stream().noneMatch(other -> call.holder.isHandle() || other.holder.isHandle())
        && join(call);
  }

  /** A call wants it whatever happens, or a transaction may have committed under the key. */
  synchronized void oweMinimumHold() {
    minimum = Minimum.ALWAYS;
  }

  synchronized void failed() {
    minimum = minimum == Minimum.ALWAYS ? minimum : Minimum.DROPPED;
  }

  void overstayed(Supplier<Throwable> where) {
    if (hold.isHeld()) {
      stuck = where.get();
      hold.overstayed();
    }
  }

  /** The future completes when the key is released, or at once if others still use it. */
  CompletableFuture<?> leave(Object user) {
    synchronized (this) {
      if (!users.remove(user) || !users.isEmpty()) {
        return Hold.DONE;
      }
    }
    unused.complete(null);
    return minimum == Minimum.DROPPED ? hold.abandon() : hold.release();
  }

  /** Starts an action on every key at once, so that they share round trips. */
  static CompletableFuture<?> forAll(
      Collection<ReentrantHold> keys, Function<ReentrantHold, CompletableFuture<?>> action) {
    return keys.size() == 1
        ? action.apply(keys.iterator().next())
        : CompletableFuture.allOf(keys.stream().map(action).toArray(CompletableFuture<?>[]::new));
  }

  /** Returns the exception for the first of the keys that is lost, if one is. */
  static @Nullable LockLostException firstLoss(
      List<ReentrantHold> keys, String sequel, boolean bodyFinished, @Nullable Throwable cause) {
    for (ReentrantHold key : keys) {
      // The look at the clock records a deadline that has just passed.
      Loss loss = key.hold.isHeld() ? null : key.hold.loss();
      if (loss != null) {
        var lost =
            new LockLostException(key.hold.key(), loss.reason() + sequel, bodyFinished, cause);
        if (key.stuck != null) {
          lost.addSuppressed(key.stuck);
        }
        return lost;
      }
    }
    return null;
  }
}
