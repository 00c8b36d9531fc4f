package dev.distlock.internal.aspect;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.ResultKind;
import dev.distlock.internal.engine.Refusal;
import java.lang.reflect.Method;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Takes the lock around each {@link dev.distlock.DistributedLock} method. {@link LockAdvisor}
 * applies it through a wider pointcut than the one written here, which also finds inherited and
 * composed annotations.
 */
@Aspect
public final class DistributedLockAspect {

  private static final boolean REACTOR =
      ClassUtils.isPresent(
          "reactor.core.publisher.Flux", DistributedLockAspect.class.getClassLoader());

  private final Declarations declarations;
  private final Supplier<Locker> lockers;

  /** The aspect is made before ordinary beans, so it asks for the locker at the first call. */
  public DistributedLockAspect(Declarations declarations, Supplier<Locker> lockers) {
    this.declarations = declarations;
    this.lockers = lockers;
  }

  @Around("@annotation(dev.distlock.DistributedLock) || @within(dev.distlock.DistributedLock)")
  public @Nullable Object lock(ProceedingJoinPoint joinPoint) throws Throwable {
    // Not Spring's exposed invocation: under outer advice that defers, it is another call's.
    Method method = ((MethodSignature) joinPoint.getSignature()).getMethod();
    Declaration declaration = declarations.find(method, joinPoint.getTarget().getClass());
    if (declaration == null) {
      return joinPoint.proceed();
    }
    Locker locker = lockers.get();
    Call call = new Call(declaration, joinPoint);
    ResultKind kind = declaration.resultKind();
    if (kind == ResultKind.MONO || kind == ResultKind.FLUX) {
      return LockedPublisher.of(
          locker, call, kind == ResultKind.MONO, DeferredInvocation.of(joinPoint));
    }
    if (!call.applies()) {
      return joinPoint.proceed();
    }

    LockScope scope;
    try {
      scope = locker.enter(declaration.name(), call.keys(), declaration.options());
    } catch (Refusal refusal) {
      return call.refused(refusal);
    }
    return runAndRelease(locker, scope, call);
  }

  private static @Nullable Object runAndRelease(Locker locker, LockScope scope, Call call)
      throws Throwable {
    Object result = null;
    Throwable failure = null;
    boolean stillWorking = false;
    try {
      result = runBody(locker.stack, scope, call);
      if (result instanceof CompletionStage<?> work && call.canReturn(CompletableFuture.class)) {
        result = LockedStage.of(work, scope, call, locker.runtime.callbacks());
        stillWorking = true;
        return result;
      }
    } catch (Throwable thrown) {
      failure = thrown;
    } finally {
      if (!stillWorking) {
        scope.exit().join();
      }
    }
    failure = scope.verdict(failure);
    if (failure != null) {
      throw failure;
    }
    return REACTOR && result != null ? LockedPublisher.ifPublisher(locker, call, result) : result;
  }

  private static @Nullable Object runBody(CallStack stack, LockScope scope, Call call)
      throws Throwable {
    Interrupter interrupter = new Interrupter();
    if (call.declaration().interruptOnLoss()) {
      scope.losses.arm(interrupter);
    }
    try {
      Object result = stack.run(scope, call.joinPoint()::proceed);
      if (call.declaration().resultKind() == ResultKind.ASYNC_FUTURE
          && result instanceof Future<?> work
          && !(result instanceof CompletionStage)) {
        // The @Async worker is about to block on it anyway.
        awaitEnd(work, scope);
      }
      return result;
    } finally {
      scope.losses.disarm();
      if (interrupter.takeBack()) {
        // An outer call that lost its lock too has relied on the same flag.
        for (LockScope outer = scope.parent; outer != null; outer = outer.parent) {
          outer.losses.stopAgain();
        }
      }
    }
  }

  /** Cancelling the {@code @Async} call interrupts this thread, but does not end the work. */
  private static void awaitEnd(Future<?> work, LockScope scope) throws InterruptedException {
    boolean interrupted = false;
    try {
      while (!work.isDone()) {
        try {
          work.get();
        } catch (ExecutionException | CancellationException e) {
          return; // The future itself reports this to the caller.
        } catch (InterruptedException e) {
          if (!scope.isHeld()) {
            throw e;
          }
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
