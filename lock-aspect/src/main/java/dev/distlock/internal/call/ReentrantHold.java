package dev.distlock.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.LockLostException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.Loss;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A hold and all who rely on it: the call that took it, calls that re-entered, and transactions.
 * The last to leave releases it.
 */
final class ReentrantHold {

  /** One who relies on a key. */
  interface User {
    /** Must not block. */
    void keyLost(String key);

    /** Returns whether a newcomer may use the key while this one does. */
    boolean admits(User newcomer);
  }

  /** Whether any minimum hold applies at the release. */
  private enum Minimum {
    UNLESS_FAILED,
    DROPPED,
    OWED
  }

  final Hold hold;
  final boolean shared;

  /** Who acquired the key. */
  final Holder holder;

  /** Completes when the last user has left. */
  final CompletableFuture<?> unused = new CompletableFuture<>();

  /** Where a user was when its {@code maxHoldTime} passed. */
  volatile @Nullable Throwable stuck;

  @GuardedBy("this")
  private final List<User> users = new ArrayList<>(2);

  @GuardedBy("this")
  private Minimum minimum = Minimum.UNLESS_FAILED;

  ReentrantHold(Hold hold, boolean shared, LockedCall first) {
    this.hold = hold;
    this.shared = shared;
    holder = first.holder;
    users.add(first);
    hold.describeAs(holder);
    hold.onLoss(this::announceLoss);
  }

  /** Returns false if the key has been released, or a present user does not admit this one. */
  synchronized boolean join(User user) {
    return !users.isEmpty() && users.stream().allMatch(u -> u.admits(user)) && users.add(user);
  }

  /** A call wants it whatever happens, or a transaction may have committed under the key. */
  synchronized void oweMinimumHold() {
    minimum = Minimum.OWED;
  }

  synchronized void failed() {
    minimum = minimum == Minimum.OWED ? minimum : Minimum.DROPPED;
  }

  /** The future completes when the key is released, or at once if others still use it. */
  CompletableFuture<?> leave(User user) {
    boolean last;
    boolean dropped;
    synchronized (this) {
      last = users.remove(user) && users.isEmpty();
      dropped = minimum == Minimum.DROPPED;
    }
    if (last) {
      unused.complete(null);
      return dropped ? hold.abandon() : hold.release();
    }
    // Records a deadline that has just passed, as the release would have.
    hold.isHeld();
    return Hold.DONE;
  }

  private void announceLoss() {
    List<User> present;
    synchronized (this) {
      present = List.copyOf(users);
    }
    present.forEach(user -> user.keyLost(hold.key()));
  }

  /** Starts an action on every key at once, so that they share round trips. */
  static CompletableFuture<?> forAll(
      Collection<ReentrantHold> keys, Function<ReentrantHold, CompletableFuture<?>> action) {
    return keys.size() == 1
        ? action.apply(keys.iterator().next())
        : CompletableFuture.allOf(keys.stream().map(action).toArray(CompletableFuture<?>[]::new));
  }

  /** Returns the exception for the first of the keys that is known to be lost, if one is. */
  static @Nullable LockLostException firstLoss(
      Collection<ReentrantHold> keys,
      String sequel,
      boolean bodyFinished,
      @Nullable Throwable cause) {
    for (ReentrantHold key : keys) {
      Loss loss = key.hold.loss();
      if (loss != null) {
        var lost =
            new LockLostException(key.hold.key(), loss.reason() + sequel, bodyFinished, cause);
        Throwable stuck = key.stuck;
        if (stuck != null) {
          lost.addSuppressed(stuck);
        }
        return lost;
      }
    }
    return null;
  }
}
