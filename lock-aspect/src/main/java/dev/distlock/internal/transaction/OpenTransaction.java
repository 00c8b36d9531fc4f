package dev.distlock.internal.transaction;

import dev.distlock.internal.Waits;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.TransactionHolds;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A blocking transaction of any kind, from when the library first sees it until it has ended. */
final class OpenTransaction {

  private enum State {
    /** Calls can write to it while its resource is bound to the thread. */
    RUNNING,
    /** Its outcome is decided. Its callbacks re-enter its keys, whatever is bound. */
    COMPLETING
  }

  final TransactionHolds keys = new TransactionHolds();

  /** What its manager calls it. */
  final Object id;

  /** What was bound to the thread when it began. */
  final @Nullable Object resource;

  private final CallStack stack;
  private final List<OpenTransaction> ofItsThread;
  private final Supplier<@Nullable Object> boundResource;

  // JTA ends a transaction that has timed out on a thread of its own.
  private volatile State state = State.RUNNING;
  private volatile @Nullable Commit commit;

  /**
   * Creates one that has just begun.
   *
   * @param boundResource returns what the thread is using now, among the resources of its kind
   */
  OpenTransaction(ThreadTransactions owner, Object id, Supplier<@Nullable Object> boundResource) {
    this.id = id;
    this.boundResource = boundResource;
    stack = owner.stack;
    ofItsThread = owner.all();
    resource = boundResource.get();
  }

  boolean isWithinReach() {
    return state == State.COMPLETING || (resource != null && resource.equals(boundResource.get()));
  }

  /** Throws if the transaction must roll back instead. */
  void beforeCommit(boolean readOnly) {
    Commit attempt = new Commit(stack.guardingCommits(), keys, readOnly);
    commit = attempt;
    Waits.valueOf(attempt.begin());
    attempt.refuseIfUnsafe();
  }

  void completing() {
    state = State.COMPLETING;
  }

  /** Frees the keys. Only the first call counts. */
  void end(Outcome outcome) {
    if (ofItsThread.remove(this)) {
      Commit attempt = commit;
      (attempt != null ? attempt : new Commit(stack.guardingCommits(), keys, false)).ended(outcome);
      Waits.valueOf(keys.release());
    }
  }
}
