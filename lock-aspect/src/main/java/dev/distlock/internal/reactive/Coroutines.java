package dev.distlock.internal.reactive;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.declaration.ResultKind;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlin.coroutines.EmptyCoroutineContext;
import kotlin.coroutines.intrinsics.IntrinsicsKt;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.channels.BufferOverflow;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorContext;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Locks Kotlin's suspend functions and flows as publishers. Spring's proxy turns a suspending call
 * into a {@code Mono} and back; a flow is converted here. Loaded only where Kotlin is present.
 */
public final class Coroutines {

  /** Stands for a flow's null element, which a publisher cannot carry. */
  private static final Object NULL = new Object();

  private Coroutines() {}

  /** Runs the method itself, past all other advice, as the work of its call. */
  public static @Nullable Object watched(MethodInvocation body, ResultKind kind) throws Throwable {
    if (kind == ResultKind.SUSPEND) {
      return LockedPublisher.watched(
          Mono.deferContextual(context -> start((ProxyMethodInvocation) body, context)));
    }
    return body.proceed() instanceof Flow<?> flow ? watched(flow) : null;
  }

  /** Converts a flow, or the ready value with which inner advice may answer a suspending call. */
  static Flux<Object> publisherOf(Object result) {
    if (result == IntrinsicsKt.getCOROUTINE_SUSPENDED()) {
      throw new IllegalStateException(
          "An aspect inside @DistributedLock resumes the caller itself, so the lock cannot see when the function ends. Have it return the Mono from proceed(), or order it before distributed-lock.order");
    }
    if (!(result instanceof Flow<?> flow)) {
      return Flux.just(result);
    }
    Flow<Object> withoutNulls =
        (collector, done) ->
            flow.collect((item, next) -> collector.emit(item == null ? NULL : item, next), done);
    return Flux.deferContextual(
        context -> {
          CoroutineContext collectors =
              context.getOrDefault(CoroutineContext.class, EmptyCoroutineContext.INSTANCE);
          return ReactiveFlowKt.asPublisher(
              withoutNulls, new ReactorContext(context).plus(collectors.minusKey(Job.Key)));
        });
  }

  /** Like the flow that it stands for, this runs in its collector's context, and never ahead. */
  static Flow<@Nullable Object> flowOf(Flux<?> locked) {
    return (collector, done) -> {
      CoroutineContext collectors = done.getContext().minusKey(ReactorContext.Key);
      Flux<?> items = locked.contextWrite(outer -> outer.put(CoroutineContext.class, collectors));
      return FlowKt.buffer(ReactiveFlowKt.asFlow(items), 0, BufferOverflow.SUSPEND)
          .collect((item, next) -> collector.emit(item == NULL ? null : item, next), done);
    };
  }

  private static <T> Flow<T> watched(Flow<T> flow) {
    return (collector, done) -> {
      ReactorContext reactor = done.getContext().get(ReactorContext.Key);
      PublisherCall call =
          reactor == null ? null : PublisherCall.ofInnermostMethod(reactor.getContext());
      return (call == null ? flow : new CoroutineWork(call).run(flow, done.getContext()))
          .collect(collector, done);
    };
  }

  private static Mono<?> start(ProxyMethodInvocation body, ContextView subscribers) {
    Object[] args = body.getArguments().clone();
    Continuation<?> caller = (Continuation<?>) args[args.length - 1];
    // The subscriber's context derives from the caller's. Merging the two would undo our changes.
    CoroutineContext context =
        subscribers.isEmpty()
            ? caller.getContext()
            : caller.getContext().minusKey(ReactorContext.Key);
    PublisherCall call = PublisherCall.ofInnermostMethod(subscribers);
    args[args.length - 1] =
        new ContextCarrier(call == null ? context : context.plus(new CoroutineWork(call)));
    try {
      Mono<?> result = (Mono<?>) requireNonNull(body.invocableClone(args).proceed());
      return call == null ? result : Mono.fromDirect(call.work().subscribing(result));
    } catch (Throwable thrown) {
      return Mono.error(thrown);
    }
  }

  /** Spring starts the body as a new coroutine, and takes only the context from its argument. */
  private record ContextCarrier(CoroutineContext context) implements Continuation<Object> {
    @Override
    public CoroutineContext getContext() {
      return context;
    }

    @Override
    public void resumeWith(Object result) {
      throw new IllegalStateException("Spring delivers a suspend function's result in a Mono");
    }
  }
}
