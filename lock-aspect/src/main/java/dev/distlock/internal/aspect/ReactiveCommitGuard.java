package dev.distlock.internal.aspect;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockLostException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Does for one reactive transaction inside a locked publisher what {@link CommitGuard} does. */
final class ReactiveCommitGuard implements TransactionSynchronization {

  /** A commit that is itself cancelled never reports back, and must not keep the lock for good. */
  private static final long LONGEST_COMMIT_SECONDS = 30;

  private final LockScope scope;
  private final Steps steps;
  private final TransactionContext transaction;
  private final @Nullable String name;
  private final boolean readOnly;
  private final CompletableFuture<Boolean> completed = new CompletableFuture<>();

  /** Returns a context under which every transaction that begins gets a guard. */
  static Context watching(Context context, LockScope scope, Steps steps) {
    return new TransactionSpottingContext(context, transaction -> guard(transaction, scope, steps));
  }

  private static void guard(TransactionContext transaction, LockScope scope, Steps steps) {
    Set<TransactionSynchronization> open = ReactiveTransaction.synchronizations(transaction);
    if (open == null || !scope.isRunning() || ReactiveTransaction.surrounds(transaction, scope)) {
      return;
    }
    synchronized (open) {
      if (open.stream()
          .noneMatch(s -> s instanceof ReactiveCommitGuard g && g.scope.equals(scope))) {
        open.add(new ReactiveCommitGuard(scope, steps, transaction));
      }
    }
  }

  private ReactiveCommitGuard(LockScope scope, Steps steps, TransactionContext transaction) {
    this.scope = scope;
    this.steps = steps;
    this.transaction = transaction;
    this.name = transaction.getCurrentTransactionName();
    this.readOnly = transaction.isCurrentTransactionReadOnly();
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    // While it is being resumed, the caller's transaction looks like a new one.
    if (ReactiveTransaction.surrounds(transaction, scope)) {
      return Mono.empty();
    }
    return steps
        .await(this::confirm)
        .then(
            Mono.fromRunnable(
                () -> HeldKey.refuseCommitIfLost(scope.held(), () -> scope.losses.isOwn(name))));
  }

  private CompletableFuture<?> confirm() {
    // A cancel does not stop a commit, so the release must wait for it.
    if (!scope.pin(completed)) {
      throw new LockLostException(
          scope.keys.get(0),
          "its publisher ended before this transaction, which is rolled back",
          false,
          null);
    }
    completed.completeOnTimeout(false, LONGEST_COMMIT_SECONDS, SECONDS);
    scope.losses.commitBegan(this);
    return HeldKey.confirm(scope.held());
  }

  @Override
  public Mono<Void> afterCompletion(int status) {
    return Mono.fromRunnable(
        () -> {
          if (status == STATUS_ROLLED_BACK) {
            scope.rolledBack(this);
          } else {
            scope.losses.commitEnded(this, name, status == STATUS_COMMITTED && !readOnly);
          }
          completed.complete(true);
        });
  }
}
