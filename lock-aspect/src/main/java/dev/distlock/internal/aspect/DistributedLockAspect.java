package dev.distlock.internal.aspect;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.ResultKind;
import dev.distlock.internal.engine.Refusal;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;

/** Takes the lock around each {@link dev.distlock.DistributedLock} method. */
@Aspect
public final class DistributedLockAspect implements Ordered {

  private static final boolean REACTOR =
      ClassUtils.isPresent(
          "reactor.core.publisher.Flux", DistributedLockAspect.class.getClassLoader());

  private final Declarations declarations;
  private final Locker locker;
  private final int order;

  public DistributedLockAspect(Declarations declarations, Locker locker, int order) {
    this.declarations = declarations;
    this.locker = locker;
    this.order = order;
  }

  @Around(Declarations.POINTCUT)
  public @Nullable Object lock(ProceedingJoinPoint joinPoint) throws Throwable {
    var invocation = (ProxyMethodInvocation) ExposeInvocationInterceptor.currentInvocation();
    Object target = joinPoint.getTarget();
    Declaration declaration = declarations.find(invocation.getMethod(), target.getClass());
    if (declaration == null) {
      return joinPoint.proceed();
    }
    Call call = new Call(declaration, invocation, target);
    ResultKind kind = declaration.resultKind();
    if (kind == ResultKind.MONO || kind == ResultKind.FLUX) {
      return LockedPublisher.of(locker, call, kind == ResultKind.MONO, call::proceedLater);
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

    Object result = null;
    Throwable failure = null;
    boolean stillWorking = false;
    try {
      result = runBody(scope, call, joinPoint);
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

  private @Nullable Object runBody(LockScope scope, Call call, ProceedingJoinPoint joinPoint)
      throws Throwable {
    Interrupter interrupter = new Interrupter();
    if (call.declaration().interruptOnLoss()) {
      scope.losses.arm(interrupter);
    }
    try {
      Object result = locker.stack.run(scope, joinPoint::proceed);
      if (call.declaration().resultKind() == ResultKind.ASYNC_FUTURE
          && result instanceof Future<?> work) {
        // The @Async worker is about to block on it anyway.
        awaitEnd(work);
      }
      return result;
    } finally {
      scope.losses.disarm();
      interrupter.takeBack();
    }
  }

  private static void awaitEnd(Future<?> work) throws InterruptedException {
    try {
      work.get();
    } catch (ExecutionException | CancellationException e) {
      // The future itself reports this to the caller.
    }
  }

  @Override
  public int getOrder() {
    return order;
  }
}
