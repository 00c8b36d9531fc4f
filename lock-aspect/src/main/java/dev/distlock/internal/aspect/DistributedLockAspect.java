package dev.distlock.internal.aspect;

import dev.distlock.DistributedLockException;
import dev.distlock.internal.Waits;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockRequest;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.ResultKind;
import dev.distlock.internal.engine.Refusal;
import dev.distlock.internal.reactive.LockedPublisher;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ClassUtils;

/**
 * Takes the lock around each {@link dev.distlock.DistributedLock} method. {@link LockAdvisor}
 * applies it through a wider pointcut than the one written here, which also finds inherited and
 * composed annotations.
 *
 * @param factory is asked at the first call, since the aspect is made before ordinary beans
 */
@Aspect
public record DistributedLockAspect(Declarations declarations, Supplier<CallFactory> factory) {

  private static final boolean REACTOR =
      ClassUtils.isPresent(
          "reactor.core.publisher.Flux", DistributedLockAspect.class.getClassLoader());

  @Around("@annotation(dev.distlock.DistributedLock) || @within(dev.distlock.DistributedLock)")
  public @Nullable Object lock(ProceedingJoinPoint joinPoint) throws Throwable {
    // Not Spring's exposed invocation: under outer advice that defers, it is another call's.
    Method method = ((MethodSignature) joinPoint.getSignature()).getMethod();
    Declaration declaration = declarations.find(method, joinPoint.getTarget().getClass());
    if (declaration == null) {
      return joinPoint.proceed();
    }
    CallFactory calls = factory.get();
    Invocation invocation = new Invocation(declaration, joinPoint);
    if (declaration.resultKind().isSubscribed()) {
      return LockedPublisher.of(calls, invocation);
    }
    List<LockRequest> requests = calls.requests(invocation);
    if (requests.isEmpty()) {
      return calls.stack().runUnlocked(joinPoint::proceed);
    }

    LockedCall call = calls.create(declaration.name(), requests);
    Refusal busy = call.tryEnter(invocation);
    return busy == null
        ? runAndRelease(calls, call, invocation)
        : calls.stack().runUnlocked(() -> invocation.refused(call, busy));
  }

  private static @Nullable Object runAndRelease(
      CallFactory calls, LockedCall call, Invocation invocation) throws Throwable {
    Object result = null;
    Throwable failure = null;

    try {
      result = runBody(calls.stack(), call, invocation);
      if (result instanceof CompletionStage<?> work
          && invocation.method().getReturnType().isAssignableFrom(CompletableFuture.class)) {
        return new LockedStage(calls, call, new CompletableFuture<>()).follow(work);
      }
    } catch (Throwable thrown) {
      failure = thrown;
    }
    failure = call.exit(failure);
    if (failure != null) {
      throw failure;
    }
    return result;
  }

  private static @Nullable Object proceed(LockedCall call, Invocation invocation) throws Throwable {
    Object result = invocation.joinPoint().proceed();
    if (REACTOR && result instanceof Publisher) {
      // Locking again at the subscription would let another holder in between the two halves.
      throw new DistributedLockException(
          call.keys.get(0),
          "cannot cover the publisher that %s returned. Declare its return type as Mono or Flux"
              .formatted(invocation.declaration().name()),
          null);
    }
    return result;
  }

  private static @Nullable Object runBody(CallStack stack, LockedCall call, Invocation invocation)
      throws Throwable {
    Interrupter interrupter = new Interrupter();
    call.losses.arm(interrupter);
    try {
      Object result = stack.run(call, () -> proceed(call, invocation));
      if (invocation.declaration().resultKind() == ResultKind.ASYNC_FUTURE
          && result instanceof Future<?> work
          && !(result instanceof CompletionStage)) {
        // The @Async worker is about to block on it anyway.
        awaitEnd(work, call);
      }
      return result;
    } finally {
      call.losses.disarm();
      interrupter.takeBack(call.parent);
    }
  }

  /** Cancelling the {@code @Async} call interrupts this thread, but does not end the work. */
  private static void awaitEnd(Future<?> work, LockedCall call) throws InterruptedException {
    try {
      Waits.awaitForeign(work);
    } catch (InterruptedException e) {
      if (!call.isHeld()) {
        throw e;
      }
      awaitEnd(work, call);
      Thread.currentThread().interrupt();
    }
  }
}
