package dev.distlock.internal.aspect;

import static dev.distlock.internal.aspect.LockedPublisher.await;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.LockLostException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Does for one reactive transaction inside a locked publisher what {@link CommitGuard} does. */
final class ReactiveCommitGuard implements TransactionSynchronization {

  private final LockScope scope;
  private final Duration lease;
  private final @Nullable String name;
  private final boolean readOnly;
  private final CompletableFuture<Boolean> completed = new CompletableFuture<>();

  /** Returns a context under which every transaction that begins gets a guard. */
  static Context watching(Context context, LockScope scope, Duration lease) {
    Set<TransactionSynchronization> callers =
        ReactiveTransaction.synchronizations(context.getOrDefault(TransactionContext.class, null));
    return new TransactionSpottingContext(
        context,
        transaction -> {
          Set<TransactionSynchronization> open = ReactiveTransaction.synchronizations(transaction);
          if (open != null && !isSame(open, callers) && scope.isRunning()) {
            synchronized (open) {
              if (open.stream()
                  .noneMatch(s -> s instanceof ReactiveCommitGuard g && g.guards(scope))) {
                open.add(new ReactiveCommitGuard(scope, lease, transaction));
              }
            }
          }
        });
  }

  private static boolean isSame(Object one, @Nullable Object other) {
    return one == other;
  }

  private ReactiveCommitGuard(LockScope scope, Duration lease, TransactionContext transaction) {
    this.scope = scope;
    this.lease = lease;
    this.name = transaction.getCurrentTransactionName();
    this.readOnly = transaction.isCurrentTransactionReadOnly();
  }

  private boolean guards(LockScope other) {
    return scope.equals(other);
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    return await(this::confirm)
        .then(
            Mono.<Void>fromRunnable(
                () -> HeldKey.refuseCommitIfLost(scope.held(), scope.losses.isOwn(name))))
        .doOnError(lost -> scope.losses.commitRefused());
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
    // A commit that is itself cancelled never reports back.
    Disposable limit =
        Schedulers.parallel()
            .schedule(() -> completed.complete(false), lease.toMillis(), MILLISECONDS);
    completed.thenRun(limit::dispose);
    scope.losses.commitBegan(this);
    return HeldKey.forAll(scope.held(), key -> key.hold.confirm());
  }

  @Override
  public Mono<Void> afterCompletion(int status) {
    return Mono.fromRunnable(
        () -> {
          scope.losses.commitEnded(this, name, status == STATUS_COMMITTED && !readOnly);
          completed.complete(true);
        });
  }
}
