package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.DistributedLockException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.internal.call.LockObserver.Outcome;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.engine.Refusal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One call's lock: {@link #acquire}, {@link #start}, the work, {@link #release}, {@link #verdict}.
 * Blocking calls, futures, publishers and handles differ only in how they wait between these steps.
 * {@link #release} may come at any point, from any thread.
 */
public final class LockedCall implements ReentrantHold.User {

  private static final CompletableFuture<List<Hold>> NOTHING_TO_ASK =
      CompletableFuture.completedFuture(List.of());

  public final List<String> keys;

  public final @Nullable LockedCall parent;
  public final @Nullable TransactionHolds transaction;
  public final LockObserver.Watch watch;
  public final LossPolicy losses = new LossPolicy();
  public final ReadChecks reads = new ReadChecks();

  private final LockEngine engine;
  private final LockRequest wanted;
  private final boolean isHandle;
  private final Lender lender = new Lender();

  /** Completes when this call, and every call that it lent a key to, has let go. */
  private final CompletableFuture<?> finished = new CompletableFuture<>();

  // Written under this monitor.
  private volatile List<ReentrantHold> held = List.of();
  private volatile boolean started;
  private volatile boolean released;
  private CompletableFuture<List<Hold>> request = NOTHING_TO_ASK;
  private List<CompletableFuture<?>> pins = List.of();

  /**
   * Creates a call that holds nothing yet.
   *
   * @param method null for a handle
   * @param transaction the keys of the caller's transaction, if there is one
   */
  LockedCall(
      LockEngine engine,
      @Nullable String method,
      LockRequest wanted,
      @Nullable LockedCall parent,
      @Nullable TransactionHolds transaction,
      LockObserver.Watch watch) {
    this.engine = engine;
    this.wanted = wanted;
    this.keys = wanted.keys();
    this.parent = parent;
    this.transaction = transaction;
    this.watch = watch;
    isHandle = method == null;
  }

  /**
   * Acquires and starts, on a thread that may block.
   *
   * @param invocation null for a handle
   * @throws Refusal if a key is busy or unavailable
   */
  public void enter(@Nullable Invocation invocation) {
    try {
      awaitKeys();
      List<Hold> acquired = request.join();
      start();
      if (!acquired.isEmpty()) {
        reads.begin(wanted.readGuards(), acquired.get(0).key(), invocation);
      }
    } catch (RuntimeException | Error e) {
      release();
      endedEarly(e);
      throw e;
    }
  }

  private void awaitKeys() {
    try {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      acquire().get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LockInterruptedException(keys.get(0));
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException refusal
          ? refusal
          : new IllegalStateException(e);
    }
  }

  /**
   * Re-enters the keys that the calling code has, and asks the engine for the others. The future
   * fails with a {@link Refusal}, on one of the engine's threads.
   */
  public CompletableFuture<?> acquire() {
    if (isHandle || (parent == null && transaction == null)) {
      return ask(wanted.waitNanos());
    }
    long waitUntil = System.nanoTime() + wanted.waitNanos();
    CompletableFuture<?> borrowed = Hold.DONE;
    for (String key : keys) {
      borrowed = borrowed.thenCompose(previous -> borrow(key, waitUntil - System.nanoTime()));
    }
    return borrowed.thenCompose(all -> ask(Math.max(0, waitUntil - System.nanoTime())));
  }

  /**
   * Waits for the calls beside this one. That comes before the engine is asked: a key that one of
   * them wins stays with the transaction, and the engine would never hand it on.
   */
  private CompletableFuture<?> borrow(String key, long waitNanos) {
    // A lent key is one permit, however many calls would like to share it.
    boolean together = isShared() && wanted.spec().permits() == Integer.MAX_VALUE;
    CompletableFuture<?> lent = null;
    for (LockedCall outer = parent; outer != null && lent == null; outer = outer.parent) {
      if (outer.isRunning() && outer.find(key) != null) {
        lent = outer.lender.lend(key, together, finished);
      }
    }
    if (lent == null && transaction != null) {
      lent = transaction.lender.lend(key, together, finished);
    }
    return lent == null || lent.isDone() ? Hold.DONE : Lender.within(lent, waitNanos, key);
  }

  private synchronized CompletableFuture<?> ask(long waitNanos) {
    if (!released) {
      List<String> missing = parent == null && transaction == null ? keys : reenter();
      request =
          missing.isEmpty() ? NOTHING_TO_ASK : engine.acquire(missing, wanted.spec(), waitNanos);
    }
    return request;
  }

  private List<String> reenter() {
    List<String> missing = new ArrayList<>();
    List<ReentrantHold> joined = new ArrayList<>();
    held = joined;
    for (String key : keys) {
      ReentrantHold outer = findOuter(key);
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

  private @Nullable ReentrantHold findOuter(String key) {
    for (LockedCall outer = parent; outer != null; outer = outer.parent) {
      ReentrantHold found = outer.isRunning() ? outer.find(key) : null;
      if (found != null) {
        return found;
      }
    }
    return transaction == null ? null : transaction.find(key);
  }

  /**
   * Takes over what the request won. Returns false if the call has been released meanwhile.
   *
   * @throws LockLostException if a key is lost already
   */
  public boolean start() {
    List<ReentrantHold> reentered;
    List<ReentrantHold> all;
    synchronized (this) {
      if (released) {
        return false;
      }
      reentered = held;
      all = new ArrayList<>(keys.size());
      for (Hold hold : request.join()) {
        all.add(new ReentrantHold(hold, isShared(), this));
      }
      if (!reentered.isEmpty()) {
        all.addAll(reentered);
        all.sort((a, b) -> a.hold.key().compareTo(b.hold.key()));
      }
      request = NOTHING_TO_ASK;
      held = List.copyOf(all);
      started = true;
    }
    watch.waitEnded(Outcome.ACQUIRED);
    if (wanted.spec().minHoldMillis() > 0) {
      reentered.forEach(key -> key.hold.keepFor(wanted.spec().minHoldMillis()));
    }
    LockLostException lost = isHeld() ? null : ReentrantHold.firstLoss(all, "", false, null);
    if (lost != null) {
      throw lost;
    }
    if (transaction != null && wanted.untilTransactionEnds()) {
      transaction.retain(all);
    }
    return true;
  }

  /** Puts off the release until some work is done. Returns false if it is too late for that. */
  public synchronized boolean pin(CompletableFuture<?> work) {
    if (!released) {
      pins = new ArrayList<>(pins);
      pins.removeIf(CompletableFuture::isDone);
      pins.add(work);
    }
    return !released;
  }

  public void bodyEnded(@Nullable Throwable failure) {
    losses.bodyEnded(isExcusable(), failure);
  }

  /** Returns whether the commits so far would excuse a loss that comes to light from now on. */
  private boolean isExcusable() {
    return losses.hasCommitted() && isHeld();
  }

  /** Lets go of everything, once. The future completes after the release, and never fails. */
  public CompletableFuture<?> release() {
    boolean excusable = isExcusable();
    synchronized (this) {
      if (released) {
        return Hold.DONE;
      }
      released = true;
    }
    // From here on nothing changes the request, the pins or what is held.
    losses.disarm();
    losses.workEnded(excusable);
    if (!started && !request.cancel(false)) {
      request.thenAccept(holds -> holds.forEach(Hold::abandon));
    }
    return pins.isEmpty()
        ? leave()
        : CompletableFuture.allOf(pins.toArray(CompletableFuture<?>[]::new))
            .thenCompose(done -> leave());
  }

  private CompletableFuture<?> leave() {
    CompletableFuture<?> left = ReentrantHold.forAll(held, key -> key.leave(this));
    lender.close().thenRun(() -> finished.complete(null));
    return left;
  }

  /**
   * Returns what the call must fail with, or null if it succeeds. Call it once, after the release.
   *
   * @param failure what the work failed with
   */
  public @Nullable Throwable verdict(@Nullable Throwable failure) {
    LockLostException lost = ReentrantHold.firstLoss(held(), "", failure == null, failure);
    if (transaction != null) {
      transaction.callEnded(held(), failure);
    }
    Throwable thrown = losses.bodyFailure();
    if (failure instanceof LockLostException refusedCommit && thrown != null) {
      keepReachable(thrown, refusedCommit);
    }
    watch.holdEnded(lost != null, failure);
    return lost == null || !losses.failsCall(failure) ? failure : lost;
  }

  /** Tells the observer of a call whose work never ran or was cancelled; null means the latter. */
  public void endedEarly(@Nullable Throwable failure) {
    if (started) {
      verdict(failure);
    } else if (failure instanceof Refusal refusal) {
      watch.waitEnded(refusal.isBusy() ? Outcome.BUSY : Outcome.UNAVAILABLE);
    } else if (failure instanceof LockInterruptedException) {
      watch.waitEnded(Outcome.INTERRUPTED);
    } else {
      watch.waitEnded(failure == null ? Outcome.CANCELLED : Outcome.REFUSED);
    }
  }

  /** Returns what work fails with when {@link #losses} stops it. */
  public LockLostException cutShort() {
    return requireNonNull(
        ReentrantHold.firstLoss(held(), "", losses.bodyReturned(), losses.bodyFailure()));
  }

  /** Spring drops what a body threw if the commit that follows is refused. */
  private static void keepReachable(Throwable thrown, LockLostException lost) {
    if (!thrown.equals(lost)
        && !thrown.equals(lost.getCause())
        && !List.of(lost.getSuppressed()).contains(thrown)) {
      lost.addSuppressed(thrown);
    }
  }

  /** Holds off the stop of each call for a commit, and asks the store about their keys. */
  public static CompletableFuture<?> confirm(Collection<LockedCall> calls, Object transaction) {
    calls.forEach(call -> call.losses.commitBegan(transaction));
    Set<ReentrantHold> keys = new LinkedHashSet<>();
    calls.forEach(call -> keys.addAll(call.held()));
    return ReentrantHold.confirm(keys);
  }

  /** Throws if a key is lost, which makes Spring roll back instead of committing. */
  public void refuseCommitIfLost() {
    LockLostException lost =
        ReentrantHold.commitRefusal(held(), losses.bodyReturned(), losses.bodyFailure());
    if (lost != null) {
      throw lost;
    }
  }

  public boolean hasStarted() {
    return started;
  }

  public boolean isRunning() {
    return started && !released;
  }

  private List<ReentrantHold> held() {
    return held;
  }

  public boolean isHeld() {
    for (ReentrantHold key : held()) {
      if (!key.hold.isHeld()) {
        return false;
      }
    }
    return isRunning();
  }

  /** For a call that has started. */
  @Nullable ReentrantHold find(String key) {
    int index = Collections.binarySearch(keys, key);
    return index < 0 ? null : held().get(index);
  }

  private boolean isShared() {
    return wanted.spec().shared();
  }

  @Override
  public void keyLost() {
    losses.noticed();
  }

  /** A handle belongs to no call stack, so it neither re-enters nor is re-entered. */
  @Override
  public boolean admits(ReentrantHold.User newcomer) {
    return !(newcomer instanceof LockedCall other) || (!isHandle && !other.isHandle);
  }
}
