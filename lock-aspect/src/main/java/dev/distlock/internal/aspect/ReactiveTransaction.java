package dev.distlock.internal.aspect;

import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Ties {@link RetainedKeys} to a subscriber's transaction, as {@link ThreadTransaction} does. */
final class ReactiveTransaction {

  /** A transaction that is cancelled as it begins never resumes the one it suspended. */
  private static final Duration LONGEST_RESUMPTION = Duration.ofSeconds(5);

  final RetainedKeys keys = new RetainedKeys(null);

  private final Locker owner;
  private final Steps steps;
  private volatile CompletableFuture<Boolean> resumption = CompletableFuture.completedFuture(true);
  private volatile boolean watched;

  private ReactiveTransaction(Locker owner, Steps steps) {
    this.owner = owner;
    this.steps = steps;
  }

  /** Returns null outside a transaction. */
  static @Nullable ReactiveTransaction of(ContextView context, Locker owner, Steps steps) {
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
      var transaction = new ReactiveTransaction(owner, steps);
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

  /** Returns whether the open transaction is the one in which the scope was opened. */
  static boolean surrounds(TransactionContext transaction, LockScope scope) {
    Set<TransactionSynchronization> open = synchronizations(transaction);
    if (open == null || scope.transaction == null) {
      return false;
    }
    synchronized (open) {
      return open.stream()
          .anyMatch(s -> s instanceof Release r && r.transaction.keys.equals(scope.transaction));
    }
  }

  /** Completes once this transaction is not suspended. Until then Spring cannot roll it back. */
  Mono<Void> resumed() {
    return steps.await(() -> resumption).timeout(LONGEST_RESUMPTION, Mono.empty());
  }

  /**
   * Spring tells a transaction nothing if it is cancelled while suspended. Its keys are then freed
   * once it is garbage, which is the only proof that it will not commit.
   */
  private void suspended() {
    resumption = new CompletableFuture<>();
    if (!watched) {
      watched = true;
      Abandoned.CLEANER.register(this, keys::release);
    }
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
      RetainedKeys keys = transaction.keys;
      return transaction
          .steps
          .await(keys::confirm)
          .then(Mono.fromRunnable(keys::refuseCommitIfLost));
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
      return transaction.steps.await(transaction.keys::release);
    }
  }
}
