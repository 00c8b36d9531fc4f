package dev.distlock.internal.reactive;

import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockRequest;
import dev.distlock.internal.call.LockedCall;
import java.util.List;
import java.util.function.Supplier;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Puts a lock around a publisher. Loaded only where Reactor is present. */
public final class LockedPublisher {

  private LockedPublisher() {}

  /**
   * Returns a publisher that locks, and only then runs the body, at each subscription. Its keys are
   * worked out now, as they may read the caller's thread. But Spring calls a scheduled method only
   * once, and subscribes at each tick.
   */
  public static Object of(CallFactory calls, Invocation invocation) {
    CallStack.Body body = DeferredInvocation.of(invocation.joinPoint());
    Supplier<Flux<Object>> withKeys = () -> assemble(() -> locked(calls, invocation, body));
    Flux<Object> locked =
        invocation.declaration().isScheduled() ? Flux.defer(withKeys) : withKeys.get();
    return switch (invocation.declaration().resultKind()) {
      case MONO, SUSPEND -> locked.singleOrEmpty();
      case FLOW -> Coroutines.flowOf(locked);
      default -> locked;
    };
  }

  private static Flux<Object> locked(
      CallFactory calls, Invocation invocation, CallStack.Body body) {
    List<LockRequest> requests = calls.requests().of(invocation);
    if (requests.isEmpty()) {
      return Flux.defer(() -> unlocked(calls, body));
    }
    return Flux.deferContextual(
        context -> {
          var call = new PublisherCall(calls, invocation.declaration().name(), requests, context);
          return subscriber ->
              new LockedSubscription(calls, subscriber, call, invocation).lockAndRun(body);
        });
  }

  /** The lock in the context is an outer method's, and must not pass for this one's. */
  static Flux<Object> unlocked(CallFactory calls, CallStack.Body body) {
    return assemble(() -> calls.stack().runUnlocked(body)).contextWrite(PublisherCall::withoutLock);
  }

  /** Returns what a locked method made, telling its call when and how that ends. */
  public static Object watched(Object publisher) {
    Flux<Object> watched =
        Flux.deferContextual(
            context -> {
              Flux<Object> body = Flux.from((Publisher<?>) publisher);
              PublisherCall locked = PublisherCall.ofInnermostMethod(context);
              if (locked == null) {
                return body;
              }
              LockedCall call = locked.call();
              call.bodyBegan();
              return body.doOnError(call::bodyEnded).doOnComplete(() -> call.bodyEnded(null));
            });
    return publisher instanceof Mono ? watched.singleOrEmpty() : watched;
  }

  /** Runs a method now, and returns its result or failure as a publisher. */
  static Flux<Object> assemble(CallStack.Body body) {
    try {
      Object result = body.run();
      if (result instanceof Publisher<?> publisher) {
        return Flux.from(publisher);
      }
      return result == null ? Flux.empty() : Coroutines.publisherOf(result);
    } catch (Throwable thrown) {
      return Flux.error(thrown);
    }
  }
}
