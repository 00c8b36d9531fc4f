package dev.distlock.internal.reactive;

import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.TransactionHolds;
import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.support.ResourceHolderSupport;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Ties {@link TransactionHolds} to a subscriber's transaction, as {@code ThreadTransactions} does.
 */
final class ReactiveTransaction {

  /** A transaction that is cancelled as it begins never resumes the one it suspended. */
  private static final Duration LONGEST_RESUMPTION = Duration.ofSeconds(5);

  private static final Duration END_CHECK_GAP = Duration.ofMillis(50);

  final TransactionHolds keys = new TransactionHolds();

  private final Commit commit;
  private final CallFactory owner;
  private final ReactorBridge bridge;
  private final List<ResourceHolderSupport> connections;
  private volatile CompletableFuture<Boolean> resumption = CompletableFuture.completedFuture(true);
  private volatile boolean watched;

  private ReactiveTransaction(CallFactory owner, ReactorBridge bridge, TransactionContext context) {
    connections =
        context.getResources().values().stream()
            .filter(ResourceHolderSupport.class::isInstance)
            .map(ResourceHolderSupport.class::cast)
            .toList();
    commit = new Commit(List.of(), keys, context.isCurrentTransactionReadOnly());
    this.owner = owner;
    this.bridge = bridge;
  }

  /** Returns null outside a transaction. */
  static @Nullable ReactiveTransaction of(
      ContextView context, CallFactory owner, ReactorBridge bridge) {
    Set<TransactionSynchronization> open =
        synchronizations(context.getOrDefault(TransactionContext.class, null));
    if (open == null) {
      return null;
    }
    // The branches of one transaction may subscribe at the same time.
    synchronized (open) {
      for (TransactionSynchronization present : open) {
        if (present instanceof Release release && release.transaction.owner.equals(owner)) {
          return release.transaction;
        }
      }
      var transaction =
          new ReactiveTransaction(owner, bridge, context.get(TransactionContext.class));
      open.add(new Confirm(transaction));
      open.add(new Release(transaction));
      return transaction;
    }
  }

  /** Returns the live set of an open transaction, or null. A resumed transaction has a new set. */
  static @Nullable Set<TransactionSynchronization> synchronizations(
      @Nullable TransactionContext transaction) {
    return transaction != null && transaction.isActualTransactionActive()
        ? transaction.getSynchronizations()
        : null;
  }

  /** Returns whether the open transaction is the one in which the call was opened. */
  static boolean surrounds(TransactionContext transaction, LockedCall call) {
    Set<TransactionSynchronization> open = synchronizations(transaction);
    if (open == null) {
      return false;
    }
    synchronized (open) {
      return open.stream()
          .anyMatch(
              s -> s instanceof Release r && call.transactions.open().contains(r.transaction.keys));
    }
  }

  /** Completes once this transaction is not suspended. Until then Spring cannot roll it back. */
  Mono<Void> resumed() {
    return bridge.await(() -> resumption).timeout(LONGEST_RESUMPTION, Mono.empty());
  }

  /**
   * Spring tells a transaction nothing if it is cancelled while suspended, but it does let go of
   * the connection. Where even that fails, being garbage is the proof that it will not commit.
   */
  private void suspended() {
    resumption = new CompletableFuture<>();
    if (!watched) {
      watched = true;
      releaseWhenAbandoned(this, connections, keys);
    }
  }

  /** Static, so that nothing here keeps the transaction reachable. */
  private static void releaseWhenAbandoned(
      Object transaction, List<ResourceHolderSupport> connections, TransactionHolds keys) {
    // Spring clears this flag with the connection's holder, but R2DBC's manager does not set it.
    connections.forEach(connection -> connection.setSynchronizedWithTransaction(true));
    Disposable checks =
        Flux.interval(END_CHECK_GAP)
            .any(
                tick ->
                    !connections.isEmpty()
                        && connections.stream()
                            .noneMatch(ResourceHolderSupport::isSynchronizedWithTransaction))
            .subscribe(ended -> keys.release());
    Abandoned.CLEANER.register(
        transaction,
        () -> {
          checks.dispose();
          keys.release();
        });
  }

  /** Starts its thread only in an application that needs it. */
  private static final class Abandoned {
    static final Cleaner CLEANER = Cleaner.create();
  }

  private record Confirm(ReactiveTransaction transaction) implements TransactionSynchronization {
    @Override
    public Mono<Void> suspend() {
      return Mono.fromRunnable(transaction::suspended);
    }

    @Override
    public Mono<Void> resume() {
      return Mono.fromRunnable(() -> transaction.resumption.complete(true));
    }

    @Override
    public Mono<Void> beforeCommit(boolean readOnly) {
      Commit commit = transaction.commit;
      return transaction
          .bridge
          .await(commit::begin)
          .then(Mono.fromRunnable(commit::refuseIfUnsafe));
    }
  }

  /** Runs first, so that later callbacks, which cannot see the transaction, can lock anew. */
  private record Release(ReactiveTransaction transaction)
      implements TransactionSynchronization, Ordered {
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
      return transaction.bridge.await(transaction.keys::release);
    }
  }
}
