package dev.distlock.internal.aspect;

import dev.distlock.internal.call.BusyKey;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.LockRequest;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.Verdict;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.engine.Holder;
import dev.distlock.internal.reactive.LockedPublisher;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;

/**
 * Takes the lock around each {@link dev.distlock.DistributedLock} method. {@link LockAdvisor}
 * applies it through a wider pointcut than the one written here, which also finds inherited and
 * composed annotations.
 */
@Aspect
public final class DistributedLockAspect {

  private final Declarations declarations;
  private final Supplier<CallFactory> factory;

  /** The factory is asked for at the first call, since the aspect is made before ordinary beans. */
  public DistributedLockAspect(Declarations declarations, Supplier<CallFactory> factory) {
    this.declarations = declarations;
    this.factory = factory;
  }

  @Around("@annotation(dev.distlock.DistributedLock) || @within(dev.distlock.DistributedLock)")
  public @Nullable Object lock(ProceedingJoinPoint joinPoint) throws Throwable {
    // Not from Spring's exposed invocation: under outer advice that defers, that is another call's.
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
    List<LockRequest> requests = calls.requests().of(invocation);
    if (requests.isEmpty()) {
      return calls.stack().runUnlocked(joinPoint::proceed);
    }
    return runLocked(
        calls, calls.create(Holder.ofMethod(declaration.name()), requests), invocation);
  }

  private static @Nullable Object runLocked(
      CallFactory calls, LockedCall call, Invocation invocation) throws Throwable {
    // 1. Take the keys.
    if (call.enter(invocation) instanceof BusyKey busy) {
      return calls.stack().runUnlocked(() -> busy.answer(invocation));
    }

    Object result = null;
    Throwable failure = null;
    boolean leftToFuture = false;
    try {
      // 2. Run the body.
      result = BlockingBody.run(calls.stack(), call, invocation);
      if (result instanceof CompletionStage<?> work && LockedStage.fits(invocation.method())) {
        // The work goes on, so the last two steps come when it completes.
        CompletableFuture<?> afterRelease = LockedStage.follow(calls, call, work);
        leftToFuture = true;
        return afterRelease;
      }
    } catch (Throwable thrown) {
      failure = thrown;
    } finally {
      // 3. Free the keys.
      if (!leftToFuture) {
        call.releaseAndWait(failure);
      }
    }

    // 4. Give the verdict.
    if (call.verdict(failure) instanceof Verdict.Failure failed) {
      throw failed.exception();
    }
    return result;
  }
}
