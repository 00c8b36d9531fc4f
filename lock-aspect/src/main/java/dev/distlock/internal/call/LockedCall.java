package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.DistributedLockException;
import dev.distlock.LockBusyException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.internal.call.LockObserver.Outcome;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.lifecycle.LockRuntime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One call's lock: {@link #acquire}, {@link #start}, the work, {@link #release}, {@link #verdict}.
 * Blocking calls, futures, publishers and handles differ only in how they wait between these steps.
 * {@link #release} may come at any point, from any thread.
 */
public final class LockedCall implements ReentrantHold.User {

  public final List<String> keys;

  public final @Nullable LockedCall parent;
  public final Transactions transactions;
  public final LockObserver.Watch watch;
  public final LossPolicy losses = new LossPolicy();

  public final Holder holder;

  final Acquisition acquisition;
  final Lender lender = new Lender();

  /** Completes when this call, and every call that it lent a key to, has let go. */
  final CompletableFuture<?> finished = new CompletableFuture<>();

  private final List<LockRequest> requests;
  private final Caller caller;
  private final Executor callbacks;
  private final @Nullable CallLog log;
  private final CompletableFuture<?> lossKnown = new CompletableFuture<>();

  private volatile ReadGuard.Check reads = ReadGuard.Check.NONE;

  // Written under this monitor.
  private volatile List<ReentrantHold> held = List.of();
  private volatile boolean started;
  private volatile boolean released;
  private List<CompletableFuture<?>> pins = List.of();

  /** Creates a call that holds nothing yet, with one request for each of its annotations. */
  LockedCall(
      LockRuntime runtime,
      Holder holder,
      List<LockRequest> requests,
      Caller caller,
      LockObserver.Watch watch) {
    this.holder = holder;
    this.requests = requests;
    this.caller = caller;
    this.watch = watch;
    keys = LockRequest.keysOf(requests);
    parent = caller.parent();
    transactions = caller.transactions();
    callbacks = runtime.callbacks();
    acquisition = new Acquisition(runtime.engine(), this, caller, requests);
    log = CallLog.begin(holder.method, keys, requests);
  }

  /**
   * Acquires and starts, on a thread that may block.
   *
   * @param invocation null for a handle
   * @throws Refusal if a key is busy or unavailable
   */
  public void enter(@Nullable Invocation invocation) {
    try {
      holder.runsOn(Thread.currentThread());
      awaitKeys();
      start();
      beginReads(invocation);
    } catch (RuntimeException | Error e) {
      CompletableFuture<?> freed = release();
      if (e instanceof Refusal) {
        freed.join(); // or a fallback could meet this call's earlier keys
      }
      endedEarly(e);
      throw e;
    }
  }

  /** Once is enough, for the first newly acquired key whose reads must be fresh. */
  private void beginReads(@Nullable Invocation invocation) {
    for (LockRequest request : requests) {
      for (String key : request.keys()) {
        if (!request.reads().equals(ReadGuard.NONE) && acquiredHere(holdOf(key))) {
          reads = request.reads().keyAcquired(key, invocation);
          if (!reads.equals(ReadGuard.Check.NONE)) {
            transactions.open().forEach(transaction -> transaction.add(reads));
          }
          return;
        }
      }
    }
  }

  public ReadGuard.Check reads() {
    return reads;
  }

  private void awaitKeys() {
    try {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      acquire().get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LockInterruptedException(acquisition.latest().keys().get(0));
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
    return acquisition.begin();
  }

  /** Returns what a refused call fails with. Call it on the caller's thread. */
  public DistributedLockException explain(Refusal refusal) {
    if (!refusal.isBusy()) {
      return refusal.toException();
    }
    Set<String> kept = caller.keptKeys();
    kept.addAll(LockRequest.keysOf(acquisition.earlier()));
    kept.remove(refusal.key());
    return new LockBusyException(refusal.key(), BusyMessage.of(refusal, kept));
  }

  /**
   * Takes over what was acquired. Returns false if the call has been released meanwhile.
   *
   * @throws LockLostException if a key is lost already
   */
  public boolean start() {
    synchronized (this) {
      if (released) {
        return false;
      }
      held = acquisition.handOver();
      started = true;
    }
    watch.waitEnded(Outcome.ACQUIRED);
    if (log != null) {
      logStart(log);
    }
    requests.forEach(this::applyHoldTimes);
    LockLostException lost = isHeld() ? null : ReentrantHold.firstLoss(held, "", false, null);
    if (lost != null) {
      throw lost;
    }
    for (LockRequest request : requests) {
      if (request.untilTransactionEnds()) {
        for (TransactionHolds transaction : transactions.open()) {
          transaction.retain(request.keys().stream().map(this::holdOf).toList());
        }
      }
    }
    return true;
  }

  private void logStart(CallLog log) {
    List<ReentrantHold> acquired = held.stream().filter(this::acquiredHere).toList();
    log.acquired(acquired.isEmpty());
    acquired.forEach(key -> key.unused.thenRun(() -> log.released(key.hold.key())));
  }

  private void applyHoldTimes(LockRequest request) {
    long minHold = request.spec().minHoldMillis();
    HoldLimit limit = request.maxHoldNanos() > 0 ? new HoldLimit(request, holder, callbacks) : null;
    for (String name : request.keys()) {
      ReentrantHold key = holdOf(name);
      // The lease has the minimum hold of the request that acquired it, counted from then.
      if (minHold > 0 && (requests.size() > 1 || !acquiredHere(key))) {
        key.hold.keepFor(minHold);
      }
      if (limit != null) {
        // A transaction that keeps the key can hang too, but a caller's own key is not ours to cap.
        limit.impose(key, acquiredHere(key) ? key.unused : finished);
      }
    }
  }

  boolean askedShared(String key) {
    return requests.stream()
        .filter(request -> request.covers(key))
        .findFirst()
        .orElseThrow()
        .spec()
        .shared();
  }

  private boolean acquiredHere(ReentrantHold key) {
    return key.holder.equals(holder);
  }

  private ReentrantHold holdOf(String key) {
    return requireNonNull(find(key));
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
    // From here on nothing changes the pins or what is held.
    losses.disarm();
    losses.workEnded(excusable);
    if (!started) {
      return CompletableFuture.allOf(acquisition.withdraw(), leave(acquisition.reentered()));
    }
    return pins.isEmpty()
        ? leave(held)
        : CompletableFuture.allOf(pins.toArray(CompletableFuture<?>[]::new))
            .thenCompose(done -> leave(held));
  }

  private CompletableFuture<?> leave(List<ReentrantHold> used) {
    CompletableFuture<?> left = ReentrantHold.forAll(used, key -> key.leave(this));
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
    transactions.open().forEach(transaction -> transaction.callEnded(held(), failure));
    Throwable thrown = losses.bodyFailure();
    if (failure instanceof LockLostException refusedCommit && thrown != null) {
      keepReachable(thrown, refusedCommit);
    }
    if (lost != null) {
      lossKnown.complete(null);
    }
    watch.holdEnded(lost != null, failure);
    return lost == null || !losses.failsCall(failure) ? failure : lost;
  }

  /** Tells the observer of a call whose work never ran or was cancelled; null means the latter. */
  public void endedEarly(@Nullable Throwable failure) {
    if (started) {
      verdict(failure);
      return;
    }
    if (log != null) {
      log.notAcquired(acquisition.latest(), failure);
    }
    if (failure instanceof Refusal refusal) {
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

  public boolean hasStarted() {
    return started;
  }

  public boolean isRunning() {
    return started && !released;
  }

  List<ReentrantHold> held() {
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

  /** Returns whether the loss of some key is to stop the work. */
  public boolean stopsOnLoss() {
    return requests.stream().anyMatch(LockRequest::stopsOnLoss);
  }

  /** As {@link dev.distlock.LockHandle#onLost}, for an action that does not throw. */
  void onLost(Runnable action) {
    // A loss is recorded a moment before it is announced.
    if (!isHeld() && isRunning()) {
      lossKnown.complete(null);
    }
    lossKnown.thenRunAsync(action, lossKnown.isDone() ? Runnable::run : callbacks);
  }

  @Override
  public void keyLost(String key) {
    if (requests.stream().anyMatch(request -> request.stopsOnLoss() && request.covers(key))) {
      losses.noticed();
    }
    lossKnown.complete(null);
  }

  /** A handle belongs to no call stack, so it neither re-enters nor is re-entered. */
  @Override
  public boolean admits(ReentrantHold.User newcomer) {
    return !(newcomer instanceof LockedCall other) || (!holder.isHandle && !other.holder.isHandle);
  }
}
