package dev.distlock.internal.reactive;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockLostException;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.LockedCall;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Reports the commit of one reactive transaction inside a locked publisher. */
final class ReactiveCommitGuard implements TransactionSynchronization {

  /** A commit that is itself cancelled never reports back, and must not keep the lock for good. */
  private static final long LONGEST_COMMIT_SECONDS = 30;

  private final LockedCall call;
  private final ReactorBridge bridge;
  private final TransactionContext transaction;
  private final Commit commit;
  private final CompletableFuture<Boolean> completed = new CompletableFuture<>();

  /** Returns a context under which every transaction that begins gets a guard. */
  static Context watching(Context context, LockedCall call, ReactorBridge bridge) {
    return new TransactionSpottingContext(context, transaction -> guard(transaction, call, bridge));
  }

  /** Does the same for a copy of that context, such as a coroutine makes, which reports nothing. */
  static void guardIn(Context copy) {
    PublisherWork work = copy.getOrDefault(PublisherWork.class, null);
    for (; work != null && copy.hasKey(TransactionContext.class); work = work.outer) {
      guard(copy.get(TransactionContext.class), work.call, copy.get(ReactorBridge.class));
    }
  }

  private static void guard(TransactionContext transaction, LockedCall call, ReactorBridge bridge) {
    Set<TransactionSynchronization> open = ReactiveTransaction.synchronizations(transaction);
    if (open == null || !call.isRunning() || ReactiveTransaction.surrounds(transaction, call)) {
      return;
    }
    synchronized (open) {
      if (open.stream().noneMatch(s -> s instanceof ReactiveCommitGuard g && g.call.equals(call))) {
        open.add(new ReactiveCommitGuard(call, bridge, transaction));
      }
    }
  }

  private ReactiveCommitGuard(
      LockedCall call, ReactorBridge bridge, TransactionContext transaction) {
    this.call = call;
    this.bridge = bridge;
    this.transaction = transaction;
    commit = new Commit(List.of(call), null, transaction.isCurrentTransactionReadOnly());
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    // While it is being resumed, the caller's transaction looks like a new one.
    if (ReactiveTransaction.surrounds(transaction, call)) {
      return Mono.empty();
    }
    return bridge.await(this::confirm).then(Mono.fromRunnable(commit::refuseIfUnsafe));
  }

  private CompletableFuture<?> confirm() {
    // A cancel does not stop a commit, so the release must wait for it.
    if (!call.pin(completed)) {
      throw new LockLostException(
          call.keys.get(0),
          "its publisher ended before this transaction, which is rolled back",
          false,
          null);
    }
    completed.completeOnTimeout(false, LONGEST_COMMIT_SECONDS, SECONDS);
    return commit.begin();
  }

  @Override
  public Mono<Void> afterCompletion(int status) {
    return Mono.fromRunnable(
        () -> {
          commit.ended(Commit.Outcome.of(status));
          completed.complete(true);
        });
  }
}
