package dev.distlock.internal.reactive;

import java.util.Set;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoOperator;
import reactor.util.context.ContextView;

/**
 * Wraps an operator through which Spring may look a reactive transaction up, and has that
 * transaction's commit checked.
 *
 * <p>A reactive transaction lives only in the context of the operators inside it, and Spring's
 * transaction listeners are not given that context. But every commit begins with such a look-up,
 * whichever manager, annotation, operator or coroutine started it.
 *
 * <p>This is not a lift: under context propagation, that sends a foreign class through the hooks
 * again, without end.
 */
final class TransactionHook extends MonoOperator<Object, Object> {

  TransactionHook(Mono<Object> lookUp) {
    super(lookUp);
  }

  @Override
  public void subscribe(CoreSubscriber<? super Object> subscriber) {
    ContextView context = subscriber.currentContext();
    Set<TransactionSynchronization> callbacks = ReactiveTransaction.synchronizations(context);
    if (callbacks != null) {
      ReactiveCommitGuard.addTo(callbacks, context);
      context.<HookSelfTest>getOrEmpty(HookSelfTest.class).ifPresent(callbacks::add);
    }
    source.subscribe(subscriber);
  }
}
