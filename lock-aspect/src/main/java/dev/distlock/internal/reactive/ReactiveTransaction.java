package dev.distlock.internal.reactive;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.TransactionKeys;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.support.ResourceHolderSupport;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Ties {@link TransactionKeys} to a subscriber's transaction, as {@code ThreadTransactions} does.
 */
final class ReactiveTransaction implements TransactionSynchronization {

  /** A transaction that is cancelled as it begins never resumes the one it suspended. */
  private static final long LONGEST_RESUMPTION_SECONDS = 5;

  private static final Duration END_CHECK_GAP = Duration.ofMillis(50);

  private final TransactionKeys keys = new TransactionKeys();
  private final Commit commit;
  private final CallFactory owner;
  private final List<ResourceHolderSupport> connections;
  private volatile CompletableFuture<Boolean> resumption = CompletableFuture.completedFuture(true);
  private volatile boolean watchingForAbandonment;

  private ReactiveTransaction(CallFactory owner, TransactionContext context) {
    connections =
        context.getResources().values().stream()
            .filter(ResourceHolderSupport.class::isInstance)
            .map(ResourceHolderSupport.class::cast)
            .toList();
    commit = new Commit(List.of(), keys, context.isCurrentTransactionReadOnly());
    this.owner = owner;
  }

  /** Returns null outside a transaction. */
  static @Nullable ReactiveTransaction of(ContextView context, CallFactory owner) {
    Set<TransactionSynchronization> open = synchronizations(context);
    if (open == null) {
      return null;
    }
    // The branches of one transaction may subscribe at the same time.
    synchronized (open) {
      for (TransactionSynchronization present : open) {
        if (present instanceof FreeKeys ours && ours.transaction.isOnNodeOf(owner)) {
          return ours.transaction;
        }
      }
      var transaction = new ReactiveTransaction(owner, context.get(TransactionContext.class));
      open.add(transaction);
      open.add(new FreeKeys(transaction));
      return transaction;
    }
  }

  private boolean isOnNodeOf(CallFactory calls) {
    return owner.stack().equals(calls.stack());
  }

  TransactionKeys keys() {
    return keys;
  }

  /** Returns the live set of an open transaction, or null. A resumed transaction has a new set. */
  static @Nullable Set<TransactionSynchronization> synchronizations(ContextView context) {
    TransactionContext transaction = context.getOrDefault(TransactionContext.class, null);
    return transaction != null && transaction.isActualTransactionActive()
        ? transaction.getSynchronizations()
        : null;
  }

  /** Completes once this transaction is not suspended. Until then Spring cannot roll it back. */
  CompletableFuture<?> resumed() {
    return resumption.copy().completeOnTimeout(false, LONGEST_RESUMPTION_SECONDS, SECONDS);
  }

  /**
   * Spring calls none of a transaction's callbacks if it is cancelled while suspended, so its keys
   * would be kept for ever. They are freed instead when Spring has let go of its connections, or
   * failing that when the transaction has been garbage-collected, and so can no longer commit.
   */
  @Override
  public Mono<Void> suspend() {
    resumption = new CompletableFuture<>();
    if (!watchingForAbandonment) {
      watchingForAbandonment = true;
      releaseWhenAbandoned(new WeakReference<>(this), connections, keys);
    }
    return Mono.empty();
  }

  @Override
  public Mono<Void> resume() {
    return Mono.fromRunnable(() -> resumption.complete(true));
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    return ReactorBridge.await(owner, commit::begin).then(Mono.fromRunnable(commit::refuseIfLost));
  }

  /** Static, so that nothing here keeps the transaction reachable. */
  private static void releaseWhenAbandoned(
      Reference<?> transaction, List<ResourceHolderSupport> connections, TransactionKeys keys) {
    // Spring clears this flag with the connection's holder, but R2DBC's manager does not set it.
    connections.forEach(connection -> connection.setSynchronizedWithTransaction(true));
    Flux.interval(END_CHECK_GAP)
        .any(tick -> transaction.refersTo(null) || areLetGo(connections))
        .subscribe(ended -> keys.release());
  }

  private static boolean areLetGo(List<ResourceHolderSupport> connections) {
    return !connections.isEmpty()
        && connections.stream().noneMatch(ResourceHolderSupport::isSynchronizedWithTransaction);
  }

  /**
   * Frees the keys before any other after-commit callback. Such a callback cannot see the
   * transaction, so it could not re-enter a key, and would find it busy.
   */
  private static final class FreeKeys implements TransactionSynchronization, Ordered {

    private final ReactiveTransaction transaction;

    FreeKeys(ReactiveTransaction transaction) {
      this.transaction = transaction;
    }

    @Override
    public int getOrder() {
      return HIGHEST_PRECEDENCE;
    }

    @Override
    public Mono<Void> afterCommit() {
      return afterCompletion(STATUS_COMMITTED);
    }

    @Override
    public Mono<Void> afterCompletion(int status) {
      transaction.commit.ended(Commit.Outcome.of(status));
      return ReactorBridge.await(transaction.owner, transaction.keys::release);
    }
  }
}
