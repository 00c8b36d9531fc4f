package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.allOf;

import dev.distlock.DistributedLockException;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.Refusal;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * One call's lock: {@link #acquire}, {@link #start}, the work, {@link #release}, {@link #verdict}.
 * Blocking calls, futures, publishers and handles differ only in how they wait between these steps.
 * {@link #release} may come at any point, from any thread.
 */
public final class LockedCall {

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
  public final CallReport watch;
  public final LossPolicy losses = new LossPolicy();
  public final Holder holder;

  final CallFactory factory;
  final List<LockRequest> requests;
  final Acquisition acquisition;
  final Lender lender = new Lender();

  /** Completes when this call, and every call that it lent a key to, has let go. */
  final CompletableFuture<?> finished = new CompletableFuture<>();

  /** One for each of the {@link #keys}, once the call has started. */
  volatile List<ReentrantHold> held = List.of();

  /** The work that the release must wait for. */
  private final Set<CompletableFuture<?>> pins = ConcurrentHashMap.newKeySet();

  private final CompletableFuture<?> lossKnown = new CompletableFuture<>();

  private volatile State state = State.ACQUIRING;
  private volatile boolean failed;
  private volatile ReadGuard.Check reads = ReadGuard.Check.NONE;

  /** Creates a call that holds nothing yet, with one request for each of its annotations. */
  LockedCall(CallFactory factory, Holder holder, List<LockRequest> requests, Caller caller) {
    this.factory = factory;
    this.holder = holder;
    this.requests = requests;
    keys = LockRequest.union(requests, LockRequest::keys);
    parent = caller.parent();
    transactions = caller.transactions();
    acquisition = new Acquisition(this, caller);
    watch = new CallReport(this, factory.observer(), caller.observation());
  }

  /** Returns a call, if there is one, and then those that it runs inside. */
  public static Stream<LockedCall> outwardFrom(@Nullable LockedCall innermost) {
    return Stream.iterate(innermost, Objects::nonNull, call -> call.parent);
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
            transactions.open().forEach(transaction -> transaction.readChecks.add(reads));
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
      ReflectionUtils.rethrowRuntimeException(requireNonNull(e.getCause()));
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
    watch.acquired();
    requests.forEach(request -> HoldTimes.apply(request, this));
    refuseIfLost();
    transactions.open().forEach(transaction -> transaction.retainKeysOf(this));
    return true;
  }

  boolean acquiredHere(ReentrantHold key) {
    return key.holder.equals(holder);
  }

  /** For one of the keys of a call that has started. */
  ReentrantHold holdOf(String key) {
    return held.get(Collections.binarySearch(keys, key));
  }

  /** Puts off the release until some work is done. Returns false if it is too late for that. */
  public synchronized boolean pin(CompletableFuture<?> work) {
    if (isReleased()) {
      return false;
    }
    pins.add(work);
    work.thenRun(() -> pins.remove(work));
    return true;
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
    synchronized (this) {
      if (isReleased()) {
        return Hold.DONE;
      }
      state = state == State.RUNNING ? State.LEAVING : State.WITHDRAWN;
    }
    losses.released(heldToTheEnd);
    if (state == State.WITHDRAWN) {
      CompletableFuture<?> freed = acquisition.withdraw();
      finished.complete(null);
      return freed;
    }
    return pins.isEmpty()
        ? leave()
        : allOf(pins.toArray(CompletableFuture<?>[]::new)).thenCompose(unpinned -> leave());
  }

  private CompletableFuture<?> leave() {
    state = State.LEFT;
    requests.forEach(request -> HoldTimes.settle(request, this, failed));
    CompletableFuture<?> left = ReentrantHold.forAll(held, key -> key.leave(this));
    lender.close().thenRun(() -> finished.complete(null));
    return left;
  }

  /** Waits for the {@link #release}, and returns the {@link #verdict}. */
  public @Nullable Throwable exit(@Nullable Throwable failure) {
    release().join();
    return verdict(failure);
  }

  /**
   * Returns what the call must fail with, or null if it succeeds. Call it once, after the release.
   *
   * @param failure what the work failed with
   */
  public @Nullable Throwable verdict(@Nullable Throwable failure) {
    LockLostException lost = ReentrantHold.firstLoss(held, "", failure == null, failure);
    transactions.open().forEach(transaction -> transaction.callEnded(held, failure));
    Throwable thrown = losses.bodyFailure;
    // Spring drops what a body threw if the commit that follows is refused.
    if (failure instanceof LockLostException
        && thrown != null
        && !thrown.equals(failure)
        && !thrown.equals(failure.getCause())
        && !List.of(failure.getSuppressed()).contains(thrown)) {
      failure.addSuppressed(thrown);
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
      watch.notAcquired(acquisition.latest(), failure);
    }
  }

  /** Keeps work from beginning under a lock that is lost. */
  public void refuseIfLost() {
    if (!isHeld() && isRunning()) {
      throw cutShort();
    }
  }

  /** Returns what work fails with when {@link #losses} stops it. */
  public LockLostException cutShort() {
    return requireNonNull(
        ReentrantHold.firstLoss(held, "", losses.bodyReturned(), losses.bodyFailure));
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

  boolean isReleased() {
    State now = state;
    return now != State.ACQUIRING && now != State.RUNNING;
  }

  public boolean isHeld() {
    for (ReentrantHold key : held) {
      if (!key.hold.isHeld()) {
        return false;
      }
    }
    return isRunning();
  }

  /** Returns whether the loss of some key is to stop the work. */
  public boolean stopsOnLoss() {
    return requests.stream().anyMatch(LockRequest::stopsOnLoss);
  }

  /** As {@link dev.distlock.LockHandle#onLost}, and returns how the action fares. */
  CompletableFuture<Void> onLost(Runnable action) {
    // A loss is recorded a moment before it is announced.
    if (!isHeld() && isRunning()) {
      lossKnown.complete(null);
    }
    return lossKnown.thenRunAsync(action, lossKnown.isDone() ? Runnable::run : factory.callbacks());
  }

  /** Must not block. */
  void keyLost(String key) {
    if (requests.stream().anyMatch(request -> request.stopsOnLoss() && request.covers(key))) {
      losses.keyLost();
    }
    lossKnown.complete(null);
  }
}
