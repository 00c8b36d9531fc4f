package dev.distlock.internal.transaction;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.TransactionHolds;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A blocking transaction of any kind, from when the library first sees it until it has ended. */
final class OpenTransaction {

  private enum State {
    /** Calls can write to it while its resource is bound to the thread. */
    RUNNING,
    /** Its outcome is decided. Its callbacks re-enter its keys, whatever is bound. */
    COMPLETING,
    ENDED
  }

  final TransactionHolds keys = new TransactionHolds();

  /** What its manager calls it. */
  final Object id;

  private final CallStack stack;
  private final Supplier<@Nullable Object> boundResource;
  private final @Nullable Object resource;

  // JTA ends a transaction that has timed out on a thread of its own.
  private volatile State state = State.RUNNING;
  private volatile @Nullable Commit commit;

  /**
   * Creates one that has just begun.
   *
   * @param boundResource returns what the thread is using now, among the resources of its kind
   */
  OpenTransaction(Object id, Supplier<@Nullable Object> boundResource, CallStack stack) {
    this.id = id;
    this.boundResource = boundResource;
    this.stack = stack;
    resource = boundResource.get();
  }

  boolean uses(Object resource) {
    return resource.equals(this.resource);
  }

  boolean isWithinReach() {
    return state == State.COMPLETING || (resource != null && resource.equals(boundResource.get()));
  }

  boolean hasEnded() {
    return state == State.ENDED;
  }

  /** Throws if the transaction must roll back instead. */
  void beforeCommit(boolean readOnly) {
    Commit attempt = new Commit(stack.guardingCommits(), keys, readOnly);
    commit = attempt;
    attempt.begin().join();
    attempt.refuseIfUnsafe();
  }

  void completing() {
    state = State.COMPLETING;
  }

  /** Frees the keys. Only the first call counts. */
  void end(Outcome outcome) {
    if (!hasEnded()) {
      state = State.ENDED;
      Commit attempt = commit;
      (attempt != null ? attempt : new Commit(stack.guardingCommits(), keys, false)).ended(outcome);
      keys.release().join();
    }
  }
}
