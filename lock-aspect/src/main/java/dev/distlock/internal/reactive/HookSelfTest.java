package dev.distlock.internal.reactive;

import dev.distlock.internal.Futures;
import dev.distlock.internal.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Shows at start-up that {@link ReactorHooks} fit this Reactor and this Spring. They rest on class
 * names, and if one changed, a commit under a lost lock would go through without a word.
 *
 * <p>The test commits a transaction of a manager that has no resource. The {@link TransactionHook}
 * must add this callback to it, as it adds the guards to a real one.
 */
final class HookSelfTest implements TransactionSynchronization {

  /** The test needs no other thread, unless another hook moves it to one. */
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private volatile boolean sawCommit;

  private HookSelfTest() {}

  static void run() {
    for (String name : OperatorKind.classNames()) {
      if (!ClassUtils.isPresent(name, Mono.class.getClassLoader())) {
        throw unfit("Reactor has no class " + name, null);
      }
    }
    var test = new HookSelfTest();
    CompletableFuture<?> committed =
        TransactionalOperator.create(new NoResource())
            .transactional(Mono.empty())
            .contextWrite(Context.of(HookSelfTest.class, test))
            .toFuture();
    Waits.poll(committed::isDone, PATIENCE);
    if (!test.sawCommit) {
      throw unfit("a trial commit went unseen", Futures.failureOf(committed));
    }
  }

  private static IllegalStateException unfit(String problem, @Nullable Throwable cause) {
    return new IllegalStateException(
        ("@DistributedLock cannot guard a Mono, a Flux or a coroutine in this application: %s. Either"
                + " this version of Reactor or Spring is too new, so upgrade distlock; or another"
                + " Hooks.onEachOperator hook hides Reactor's operators, so remove that hook")
            .formatted(problem),
        cause);
  }

  @Override
  public Mono<Void> beforeCommit(boolean readOnly) {
    sawCommit = true;
    return Mono.empty();
  }

  @SuppressWarnings("serial") // Spring's base class is serializable
  private static final class NoResource extends AbstractReactiveTransactionManager {

    @Override
    protected Object doGetTransaction(TransactionSynchronizationManager resources) {
      return new Object();
    }

    @Override
    protected Mono<Void> doBegin(
        TransactionSynchronizationManager resources,
        Object transaction,
        TransactionDefinition definition) {
      return Mono.empty();
    }

    @Override
    protected Mono<Void> doCommit(
        TransactionSynchronizationManager resources, GenericReactiveTransaction status) {
      return Mono.empty();
    }

    @Override
    protected Mono<Void> doRollback(
        TransactionSynchronizationManager resources, GenericReactiveTransaction status) {
      return Mono.empty();
    }
  }
}
