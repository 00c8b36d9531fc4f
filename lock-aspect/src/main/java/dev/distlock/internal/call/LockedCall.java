package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.DistributedLockException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.Refusal;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One call's lock: {@link #acquire}, {@link #start}, the work, {@link #release}, {@link #verdict}.
 * Blocking calls, futures, publishers and handles differ only in how they wait between these steps.
 * {@link #release} may come at any point, from any thread.
 */
public final class LockedCall implements ReentrantHold.User {

  private enum State {
    ACQUIRING,
    /** Released before it had started. */
    WITHDRAWN,
    RUNNING,
    /** Released, but its keys wait for work that a cancel could not stop. */
    LEAVING,
    LEFT
  }

  public final List<String> keys;
  public final @Nullable LockedCall parent;
  public final Transactions transactions;
  public final LockObserver.Watch watch;
  public final LossPolicy losses = new LossPolicy();
  public final Holder holder;

  final List<LockRequest> requests;
  final Acquisition acquisition;
  final Lender lender = new Lender();

  /** Completes when this call, and every call that it lent a key to, has let go. */
  final CompletableFuture<?> finished = new CompletableFuture<>();

  private final CallFactory factory;
  private final CallReport report;
  private final CompletableFuture<?> unpinned = new CompletableFuture<>();
  private final CompletableFuture<?> lossKnown = new CompletableFuture<>();

  private volatile State state = State.ACQUIRING;
  private volatile boolean failed;
  private volatile List<ReentrantHold> held = List.of();
  private volatile ReadGuard.Check reads = ReadGuard.Check.NONE;

  @GuardedBy("this")
  private int pins;

  /** Creates a call that holds nothing yet, with one request for each of its annotations. */
  LockedCall(
      CallFactory factory,
      Holder holder,
      List<LockRequest> requests,
      Caller caller,
      LockObserver.Watch watch) {
    this.factory = factory;
    this.holder = holder;
    this.requests = requests;
    this.watch = watch;
    keys = LockRequest.keysOf(requests);
    parent = caller.parent();
    transactions = caller.transactions();
    acquisition = new Acquisition(factory.runtime.engine(), this, caller, requests);
    report = new CallReport(this, requests);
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
      failed();
      CompletableFuture<?> freed = release();
      if (e instanceof Refusal) {
        freed.join(); // or a fallback could meet this call's earlier keys
      }
      endedEarly(e);
      throw e;
    }
  }

  /** As {@link #enter} for a call with no method, but returns false if a key is busy. */
  public boolean tryEnter() {
    try {
      enter(null);
      return true;
    } catch (Refusal refusal) {
      if (refusal.isBusy()) {
        return false;
      }
      throw refusal.toException();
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
      acquire(true).get();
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
   *
   * @param blocking whether this thread is going to wait for the future
   */
  public CompletableFuture<?> acquire(boolean blocking) {
    return acquisition.begin(factory.cancelled().outOfTheWay(keys, blocking));
  }

  /** Returns what a refused call fails with. Call it on the caller's thread. */
  public DistributedLockException explain(Refusal refusal) {
    return acquisition.explain(refusal);
  }

  /**
   * Takes over what was acquired. Returns false if the call has been released meanwhile.
   *
   * @throws LockLostException if a key is lost already
   */
  public boolean start() {
    synchronized (this) {
      if (state != State.ACQUIRING) {
        return false;
      }
      held = acquisition.handOver();
      state = State.RUNNING;
    }
    report.acquired();
    requests.forEach(request -> HoldTimes.apply(request, this, factory.callbacks()));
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

  boolean askedShared(String key) {
    return requests.stream()
        .filter(request -> request.covers(key))
        .findFirst()
        .orElseThrow()
        .spec()
        .shared();
  }

  boolean acquiredHere(ReentrantHold key) {
    return key.holder.equals(holder);
  }

  ReentrantHold holdOf(String key) {
    return requireNonNull(find(key));
  }

  /** Puts off the release until some work is done. Returns false if it is too late for that. */
  public synchronized boolean pin(CompletableFuture<?> work) {
    boolean inTime = state == State.ACQUIRING || state == State.RUNNING;
    if (inTime) {
      pins++;
      work.thenRun(this::unpin);
    }
    return inTime;
  }

  private void unpin() {
    synchronized (this) {
      if (--pins > 0 || state != State.LEAVING) {
        return;
      }
    }
    unpinned.complete(null);
  }

  public void bodyEnded(@Nullable Throwable failure) {
    losses.bodyEnded(isHeldAfterACommit(), failure);
  }

  /** Spares the many calls that have committed nothing a look at the clock. */
  private boolean isHeldAfterACommit() {
    return losses.hasCommitted() && isHeld();
  }

  /**
   * Notes that the call has thrown, or that its transaction has rolled back, before the release.
   */
  public void failed() {
    failed = true;
  }

  /** Lets go of everything, once. The future completes after the release, and never fails. */
  public CompletableFuture<?> release() {
    boolean heldToTheEnd = isHeldAfterACommit();
    boolean pinned;
    synchronized (this) {
      if (state != State.ACQUIRING && state != State.RUNNING) {
        return Hold.DONE;
      }
      state = state == State.RUNNING ? State.LEAVING : State.WITHDRAWN;
      pinned = pins > 0;
    }
    losses.released(heldToTheEnd);
    if (state == State.WITHDRAWN) {
      return CompletableFuture.allOf(acquisition.withdraw(), leave(acquisition.reentered()));
    }
    return pinned ? unpinned.thenCompose(done -> leave(held)) : leave(held);
  }

  private CompletableFuture<?> leave(List<ReentrantHold> used) {
    if (hasStarted()) {
      state = State.LEFT;
      requests.forEach(request -> HoldTimes.settle(request, this, failed));
    }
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
    if (hasStarted()) {
      verdict(failure);
    } else {
      report.notAcquired(acquisition.latest(), failure);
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
    return state != State.ACQUIRING && state != State.WITHDRAWN;
  }

  public boolean isRunning() {
    return state == State.RUNNING;
  }

  boolean hasKeys() {
    return state == State.RUNNING || state == State.LEAVING;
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
    lossKnown.thenRunAsync(action, lossKnown.isDone() ? Runnable::run : factory.callbacks());
  }

  @Override
  public void keyLost(String key) {
    if (requests.stream().anyMatch(request -> request.stopsOnLoss() && request.covers(key))) {
      losses.keyLost();
    }
    lossKnown.complete(null);
  }

  /** A handle belongs to no call stack, so it neither re-enters nor is re-entered. */
  @Override
  public boolean admits(ReentrantHold.User newcomer) {
    return !(newcomer instanceof LockedCall other) || (!holder.isHandle && !other.holder.isHandle);
  }
}
