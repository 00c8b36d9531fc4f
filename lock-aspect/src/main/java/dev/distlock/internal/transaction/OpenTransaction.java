package dev.distlock.internal.transaction;

import dev.distlock.internal.Waits;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.TransactionKeys;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A blocking transaction of any kind, from when the library first sees it until it has ended. */
public final class OpenTransaction {

  private enum State {
    /** Calls can write to it while its resource is bound to the thread. */
    RUNNING,
    /** Its outcome is decided. Its callbacks re-enter its keys, whatever is bound. */
    COMPLETING
  }

  private final TransactionKeys keys = new TransactionKeys();
  private final Object id;
  private final CallStack stack;
  private final List<OpenTransaction> ofItsThread;
  private final Supplier<@Nullable Object> boundResource;

  /** What was bound to the thread when it began. */
  private final @Nullable Object resource;

  // Volatile, since JTA ends a transaction that has timed out on a thread of its own.
  private volatile State state = State.RUNNING;
  private volatile @Nullable Commit commit;

  /**
   * Creates one that has just begun.
   *
   * @param boundResource returns what the thread is using now, among the resources of its kind
   * @param ofItsThread the list from which it takes itself out as it ends
   */
  OpenTransaction(
      Object id,
      Supplier<@Nullable Object> boundResource,
      CallStack stack,
      List<OpenTransaction> ofItsThread) {
    this.id = id;
    this.boundResource = boundResource;
    this.stack = stack;
    this.ofItsThread = ofItsThread;
    resource = boundResource.get();
  }

  /** Returns what its manager calls it. */
  public Object id() {
    return id;
  }

  TransactionKeys keys() {
    return keys;
  }

  boolean runsOn(Object candidate) {
    return candidate.equals(resource);
  }

  /** Returns false while it is suspended. */
  boolean isWithinReach() {
    return state == State.COMPLETING || (resource != null && resource.equals(boundResource.get()));
  }

  /** Throws if the transaction must roll back instead. */
  void beforeCommit(boolean readOnly) {
    Commit attempt = new Commit(stack.guardingCommits(), keys, readOnly);
    commit = attempt;
    Waits.valueOf(attempt.begin());
    attempt.refuseIfLost();
  }

  void completing() {
    state = State.COMPLETING;
  }

  /** Its last callbacks are running, and what they lock from now on is theirs to free. */
  void completed() {
    completing();
    keys.keepNoNewKeys();
  }

  /** Frees the keys. Only the first call counts. */
  public void end(Outcome outcome) {
    if (ofItsThread.remove(this)) {
      Commit attempt = commit;
      (attempt != null ? attempt : new Commit(stack.guardingCommits(), keys, false)).ended(outcome);
      Waits.valueOf(keys.release());
    }
  }
}
