package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.allOf;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.LockInterruptedException;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.Futures;
import dev.distlock.internal.Waits;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.engine.Refusal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * One call's lock: its {@link #acquisition}, {@link #start}, the work, {@link #release}, {@link
 * #verdict}. Blocking calls, futures, publishers and handles differ only in how they wait between
 * these steps. {@link #release} may come at any point, from any thread.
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
  public final Acquisition acquisition;

  /** Whether the only advice between the lock and the body is {@code @Transactional}'s. */
  public volatile boolean wrapsOnlyATransaction;

  final CallFactory factory;
  final List<LockRequest> requests;
  final Lender lender = new Lender();

  /** Completes when this call, and every call that it lent a key to, has let go. */
  final CompletableFuture<?> finished = new CompletableFuture<>();

  /** One for each of the {@link #keys}, once the call has started. */
  volatile List<ReentrantHold> held = List.of();

  /** The work that the release must wait for. */
  @GuardedBy("this")
  private final List<CompletableFuture<?>> pins = new ArrayList<>(0);

  private final CompletableFuture<?> lossKnown = new CompletableFuture<>();

  private volatile State state = State.ACQUIRING;
  private volatile boolean rolledBack;
  private volatile CompletableFuture<?> released = Hold.DONE;

  /**
   * Creates a call that holds nothing yet, with one request for each of its annotations.
   *
   * @param method null for a handle
   */
  public LockedCall(
      CallFactory factory, @Nullable String method, List<LockRequest> requests, Caller caller) {
    this.factory = factory;
    holder = method == null ? Holder.ofHandle() : Holder.ofMethod(method);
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
   * @return null if the call has started, or else the refusal of a busy key
   */
  public @Nullable Refusal tryEnter(@Nullable Invocation invocation) {
    try {
      holder.movedTo(Thread.currentThread());
      awaitKeys();
      start(() -> guardReads(invocation));
      return null;
    } catch (Refusal refusal) {
      // This waits for the release, or a fallback could meet this call's earlier keys.
      if (exit(refusal) instanceof LockUnavailableException unavailable) {
        throw unavailable;
      }
      return refusal;
    } catch (RuntimeException | Error e) {
      release(e);
      verdict(e);
      throw e;
    }
  }

  private void guardReads(@Nullable Invocation invocation) {
    List<ReentrantHold> taken = new ArrayList<>(1);
    for (LockRequest request : requests) {
      for (String key : request.keys()) {
        if (request.freshReads() && acquiredHere(holdOf(key))) {
          taken.add(holdOf(key));
        }
      }
    }
    if (!taken.isEmpty()) {
      CompletableFuture<?> freed = ReentrantHold.forAll(taken, key -> key.unused);
      String first = taken.get(0).hold.key();
      factory.reads().keyTaken(new TakenKey(first, holder.method(), invocation, freed));
    }
  }

  private void awaitKeys() {
    try {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      CompletableFuture<?> acquired = acquisition.begin(true);
      Waits.await(acquired);
      Throwable failure = Futures.failureOf(acquired);
      if (failure != null) {
        ReflectionUtils.rethrowRuntimeException(failure);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new LockInterruptedException(acquisition.latest().keys().get(0));
    }
  }

  /**
   * Takes over what was acquired. Returns false if the call has been released meanwhile.
   *
   * @throws Refusal if a key was lost while the call waited for others
   * @throws LockLostException if a key is lost otherwise
   */
  public boolean start() {
    return start(() -> {});
  }

  private boolean start(Runnable lastCheck) {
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
    // Before a transaction keeps the keys, or a retry would re-enter them unchecked.
    lastCheck.run();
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
    pins.removeIf(CompletableFuture::isDone);
    pins.add(work);
    return true;
  }

  public void bodyEnded(@Nullable Throwable failure) {
    losses.bodyEnded(isHeldAfterACommit(), failure);
  }

  /** Spares the many calls that have committed nothing a look at the clock. */
  private boolean isHeldAfterACommit() {
    return losses.hasCommitted() && isHeld();
  }

  /** Notes that the method's own transaction has rolled back, before the release. */
  void rolledBack() {
    rolledBack = true;
  }

  /**
   * Lets go of everything, once. The future completes after the release, and never fails.
   *
   * @param failure what the call has failed with
   */
  public CompletableFuture<?> release(@Nullable Throwable failure) {
    boolean heldToTheEnd = isHeldAfterACommit();
    CompletableFuture<?> unpinned;
    synchronized (this) {
      if (isReleased()) {
        return released;
      }
      state = state == State.RUNNING ? State.LEAVING : State.WITHDRAWN;
      unpinned = pins.isEmpty() ? Hold.DONE : allOf(pins.toArray(CompletableFuture<?>[]::new));
    }
    losses.released(heldToTheEnd);
    released = unpinned.isDone() ? leave(failure) : unpinned.thenCompose(done -> leave(failure));
    return released;
  }

  /**
   * Sends the release ahead of {@link #exit}, if the commit that has just ended was the last step.
   */
  public void releaseIfComplete() {
    if (wrapsOnlyATransaction && losses.progress() == LossPolicy.Progress.COMPLETE) {
      release(null);
    }
  }

  private CompletableFuture<?> leave(@Nullable Throwable failure) {
    CompletableFuture<?> left;
    if (hasStarted()) {
      state = State.LEFT;
      requests.forEach(request -> HoldTimes.settle(request, this, failure != null || rolledBack));
      left = ReentrantHold.forAll(held, key -> key.leave(this));
    } else {
      left = acquisition.withdraw();
    }
    lender.close().thenRun(() -> finished.complete(null));
    return left;
  }

  /** Waits for the {@link #release}, and returns the {@link #verdict}. */
  public @Nullable Throwable exit(@Nullable Throwable failure) {
    Waits.valueOf(release(failure));
    return verdict(failure);
  }

  /**
   * Returns what the call must fail with, or null if it succeeds. Call it once, after the release.
   * The refusal of a busy key stays as it is, since a skip or a fallback may answer it.
   *
   * @param failure what the wait or the work failed with; null also after a cancel
   */
  public @Nullable Throwable verdict(@Nullable Throwable failure) {
    if (!hasStarted()) {
      watch.notAcquired(acquisition.latest(), failure);
      return failure instanceof Refusal why && !why.isBusy() ? why.toException() : failure;
    }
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

  private boolean hasStarted() {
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

  /** As {@link dev.distlock.LockHandle#onLost}. */
  void onLost(Runnable action) {
    // A loss is recorded a moment before it is announced.
    if (!isHeld() && isRunning()) {
      lossKnown.complete(null);
    }
    factory.offTheEngine(lossKnown).thenRun(action);
  }

  /** Must not block. */
  void keyLost(String key) {
    if (requests.stream().anyMatch(request -> request.stopsOnLoss() && request.covers(key))) {
      losses.keyLost();
    }
    lossKnown.complete(null);
  }
}
