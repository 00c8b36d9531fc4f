package dev.distlock.internal.reactive;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.LockLostException;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.TransactionKeys;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Reports the commit of one reactive transaction that has begun inside a locked publisher. */
final class ReactiveCommitGuard implements TransactionSynchronization {

  /** A commit that is itself cancelled never reports back, and must not keep the lock for good. */
  private static final long LONGEST_COMMIT_SECONDS = 30;

  private final PublisherCall locked;
  private final Set<TransactionSynchronization> callbacks;
  private final Commit commit;
  private final CompletableFuture<?> completed = new CompletableFuture<>();

  /**
   * Guards the transaction in this context for each locked publisher around it.
   *
   * @param callbacks the transaction's live set
   */
  static void addTo(Set<TransactionSynchronization> callbacks, ContextView context) {
    boolean readOnly = context.get(TransactionContext.class).isCurrentTransactionReadOnly();
    for (PublisherCall locked = PublisherCall.of(context);
        locked != null;
        locked = locked.outer()) {
      synchronized (callbacks) {
        if (locked.call().isRunning()
            && !locked.wasOpenedIn(callbacks)
            && !isGuarded(locked, callbacks)) {
          callbacks.add(new ReactiveCommitGuard(locked, callbacks, readOnly));
        }
      }
    }
  }

  private static boolean isGuarded(
      PublisherCall locked, Set<TransactionSynchronization> callbacks) {
    return callbacks.stream()
        .anyMatch(each -> each instanceof ReactiveCommitGuard guard && guard.locked.equals(locked));
  }

  private ReactiveCommitGuard(
      PublisherCall locked, Set<TransactionSynchronization> callbacks, boolean readOnly) {
    this.locked = locked;
    this.callbacks = callbacks;
    commit = new Commit(List.of(locked.call()), new TransactionKeys(), readOnly);
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    // The caller's transaction looks new while it resumes, so it can get a guard by mistake.
    // It checks its own keys.
    if (locked.wasOpenedIn(callbacks)) {
      return Mono.empty();
    }
    return ReactorBridge.await(locked.calls(), this::confirm)
        .then(Mono.fromRunnable(commit::refuseIfLost));
  }

  private CompletableFuture<?> confirm() {
    // A cancel does not stop a commit, so the release must wait for it.
    Runnable unpin = locked.call().pin().orElseThrow(this::publisherHasEnded);
    completed.completeOnTimeout(null, LONGEST_COMMIT_SECONDS, SECONDS).thenRun(unpin);
    return commit.begin();
  }

  private LockLostException publisherHasEnded() {
    return new LockLostException(
        locked.call().keys().get(0),
        "its publisher ended before this transaction, which is rolled back",
        false,
        null);
  }

  @Override
  public Mono<Void> afterCompletion(int status) {
    commit.ended(Commit.Outcome.of(status));
    completed.complete(null);
    return Mono.empty();
  }
}
