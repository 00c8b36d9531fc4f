package dev.distlock.internal.reactive;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockLostException;
import dev.distlock.internal.call.Commit;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Reports the commit of one reactive transaction inside a locked publisher. */
final class ReactiveCommitGuard implements TransactionSynchronization {

  /** A commit that is itself cancelled never reports back, and must not keep the lock for good. */
  private static final long LONGEST_COMMIT_SECONDS = 30;

  private final PublisherWork work;
  private final Set<TransactionSynchronization> open;
  private final Commit commit;
  private final CompletableFuture<Boolean> completed = new CompletableFuture<>();

  /**
   * Guards the transaction in this context for each locked publisher around it.
   *
   * <p>A reactive transaction lives only in the context of the operators inside it, and Spring's
   * transaction listeners are not given that context. But every commit begins by looking its
   * transaction up, whichever manager, annotation or operator started it.
   */
  static void guardIn(ContextView context) {
    Set<TransactionSynchronization> open = ReactiveTransaction.synchronizations(context);
    if (open == null) {
      return;
    }
    boolean readOnly = context.get(TransactionContext.class).isCurrentTransactionReadOnly();
    for (PublisherWork work = PublisherWork.of(context); work != null; work = work.outer) {
      synchronized (open) {
        if (work.call.isRunning() && !open.contains(work.transaction) && !isGuarded(work, open)) {
          open.add(new ReactiveCommitGuard(work, open, readOnly));
        }
      }
    }
  }

  private static boolean isGuarded(PublisherWork work, Set<TransactionSynchronization> open) {
    return open.stream().anyMatch(s -> s instanceof ReactiveCommitGuard g && g.work.equals(work));
  }

  private ReactiveCommitGuard(
      PublisherWork work, Set<TransactionSynchronization> open, boolean readOnly) {
    this.work = work;
    this.open = open;
    commit = new Commit(List.of(work.call), null, readOnly);
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    // While it is being resumed, the caller's transaction looks like a new one.
    if (open.contains(work.transaction)) {
      return Mono.empty();
    }
    return ReactorBridge.await(work.calls, this::confirm)
        .then(Mono.fromRunnable(commit::refuseIfUnsafe));
  }

  private CompletableFuture<?> confirm() {
    // A cancel does not stop a commit, so the release must wait for it.
    if (!work.call.pin(completed)) {
      throw new LockLostException(
          work.call.keys.get(0),
          "its publisher ended before this transaction, which is rolled back",
          false,
          null);
    }
    completed.completeOnTimeout(false, LONGEST_COMMIT_SECONDS, SECONDS);
    return commit.begin();
  }

  @Override
  public Mono<Void> afterCompletion(int status) {
    commit.ended(Commit.Outcome.of(status));
    completed.complete(true);
    return Mono.empty();
  }
}
