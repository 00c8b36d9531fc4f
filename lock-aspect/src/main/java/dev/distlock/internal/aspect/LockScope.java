package dev.distlock.internal.aspect;

import static java.util.Objects.requireNonNull;

import dev.distlock.DistributedLockException;
import dev.distlock.LockLostException;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.internal.engine.Hold;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One call's lock, from the request to the release: {@link #request}, {@link #start}, the work,
 * {@link #exit}, {@link #verdict}. Blocking calls, futures, publishers and handles differ only in
 * how they wait between these steps. {@link #exit} may come at any point, from any thread.
 */
final class LockScope implements HeldKey.User {

  private static final CompletableFuture<List<Hold>> NOTHING_TO_ASK =
      CompletableFuture.completedFuture(List.of());

  final List<String> keys;
  final LockOptions options;
  final @Nullable LockScope parent;
  final @Nullable RetainedKeys transaction;
  final LockObserver.Watch watch;
  final LossPolicy losses;

  private final boolean isHandle;

  // Written under this monitor.
  private volatile List<HeldKey> held = List.of();
  private volatile boolean started;
  private volatile boolean exited;
  private CompletableFuture<List<Hold>> request = NOTHING_TO_ASK;
  private List<CompletableFuture<?>> pins = List.of();

  /**
   * Creates a scope that holds nothing yet.
   *
   * @param method null for a handle
   * @param keys sorted
   * @param transaction the keys of the caller's transaction, if there is one
   */
  LockScope(
      @Nullable String method,
      List<String> keys,
      LockOptions options,
      @Nullable LockScope parent,
      @Nullable RetainedKeys transaction,
      LockObserver.Watch watch) {
    this.keys = keys;
    this.options = options;
    this.parent = parent;
    this.transaction = transaction;
    this.watch = watch;
    isHandle = method == null;
    losses = new LossPolicy(method);
  }

  /** Re-enters the keys that the calling code has, and asks the engine for the others. */
  synchronized CompletableFuture<?> request(
      Function<List<String>, CompletableFuture<List<Hold>>> engine) {
    if (!exited) {
      List<String> missing = parent == null && transaction == null ? keys : reenter();
      request = missing.isEmpty() ? NOTHING_TO_ASK : engine.apply(missing);
    }
    return request;
  }

  private List<String> reenter() {
    List<String> missing = new ArrayList<>();
    List<HeldKey> joined = new ArrayList<>();
    held = joined;
    for (String key : keys) {
      HeldKey outer = findOuter(key);
      if (outer != null && outer.shared && !isShared()) {
        throw new DistributedLockException(
            key,
            "is held SHARED by the calling code or its transaction, so waiting for it EXCLUSIVE"
                + " would deadlock. Take it EXCLUSIVE from the start",
            null);
      }
      if (outer != null && outer.join(this)) {
        joined.add(outer);
      } else {
        missing.add(key);
      }
    }
    return missing;
  }

  private @Nullable HeldKey findOuter(String key) {
    for (LockScope outer = parent; outer != null; outer = outer.parent) {
      HeldKey found = outer.isRunning() ? outer.find(key) : null;
      if (found != null) {
        return found;
      }
    }
    return transaction == null ? null : transaction.find(key);
  }

  /**
   * Takes over what the request won. Returns false if the scope has exited meanwhile.
   *
   * @throws LockLostException if a key is lost already
   */
  boolean start() {
    List<HeldKey> reentered;
    List<HeldKey> all;
    synchronized (this) {
      if (exited) {
        return false;
      }
      reentered = held;
      all = new ArrayList<>(keys.size());
      for (Hold hold : request.join()) {
        all.add(new HeldKey(hold, isShared(), this));
      }
      if (!reentered.isEmpty()) {
        all.addAll(reentered);
        all.sort((a, b) -> a.hold.key().compareTo(b.hold.key()));
      }
      request = NOTHING_TO_ASK;
      held = List.copyOf(all);
      started = true;
    }
    watch.waitEnded(LockObserver.Outcome.ACQUIRED);
    if (!options.minHoldTime().isZero()) {
      reentered.forEach(key -> key.hold.keepFor(options.minHoldTime().toMillis()));
    }
    LockLostException lost = isHeld() ? null : HeldKey.firstLoss(all, "", false, null);
    if (lost != null) {
      throw lost;
    }
    if (transaction != null && options.untilTransactionEnds()) {
      transaction.retain(all);
    }
    return true;
  }

  /** Puts off the release until some work is done. Returns false if it is too late for that. */
  synchronized boolean pin(CompletableFuture<?> work) {
    if (!exited) {
      pins = new ArrayList<>(pins);
      pins.removeIf(CompletableFuture::isDone);
      pins.add(work);
    }
    return !exited;
  }

  /** Lets go of everything, once. The future completes after the release, and never fails. */
  CompletableFuture<?> exit() {
    synchronized (this) {
      if (exited) {
        return Hold.DONE;
      }
      exited = true;
    }
    // From here on nothing changes the request, the pins or what is held.
    losses.disarm();
    if (!started && !request.cancel(false)) {
      request.thenAccept(holds -> holds.forEach(Hold::abandon));
    }
    return pins.isEmpty()
        ? leave()
        : CompletableFuture.allOf(pins.toArray(CompletableFuture<?>[]::new))
            .thenCompose(done -> leave());
  }

  private CompletableFuture<?> leave() {
    return HeldKey.forAll(held, key -> key.leave(this));
  }

  /**
   * Returns what the call must fail with, or null if it succeeds. Call it once, after the release.
   *
   * @param failure what the work failed with
   */
  @Nullable Throwable verdict(@Nullable Throwable failure) {
    LockLostException lost = HeldKey.firstLoss(held(), "", failure == null, failure);
    if (lost != null && transaction != null) {
      transaction.noteLosses(held());
    }
    watch.holdEnded(lost != null, failure);
    return lost == null || !losses.failsCall(failure) ? failure : lost;
  }

  /** Returns what work fails with when {@link #losses} stops it. */
  LockLostException cutShort() {
    return requireNonNull(HeldKey.firstLoss(held(), "", false, null));
  }

  /** A transaction that began inside this scope has rolled back. */
  void rolledBack(Object inner) {
    losses.rolledBack(inner, !isHeld());
  }

  boolean hasStarted() {
    return started;
  }

  boolean isRunning() {
    return started && !exited;
  }

  List<HeldKey> held() {
    return held;
  }

  boolean isHeld() {
    for (HeldKey key : held()) {
      if (!key.hold.isHeld()) {
        return false;
      }
    }
    return isRunning();
  }

  /** For a scope that has started. */
  @Nullable HeldKey find(String key) {
    int index = Collections.binarySearch(keys, key);
    return index < 0 ? null : held().get(index);
  }

  private boolean isShared() {
    return options.mode() == LockMode.SHARED;
  }

  @Override
  public void keyLost() {
    losses.noticed();
  }

  /** A handle belongs to no call stack, so it neither re-enters nor is re-entered. */
  @Override
  public boolean admits(HeldKey.User newcomer) {
    return !(newcomer instanceof LockScope other) || (!isHandle && !other.isHandle);
  }
}
