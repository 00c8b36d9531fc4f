package dev.distlock.internal.aspect;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.ResultKind;
import dev.distlock.internal.reactive.Coroutines;
import dev.distlock.internal.reactive.LockedPublisher;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * The innermost advice. It tells each call when and how its body has ended, which the aspect cannot
 * see through {@code @Transactional}. A commit that comes after that is the method's own.
 */
final class BodyWatch implements MethodInterceptor {

  private final CallStack stack;
  private final Declarations declarations;
  private final EarlyRelease earlyRelease;

  BodyWatch(CallStack stack, Declarations declarations, EarlyRelease earlyRelease) {
    this.stack = stack;
    this.declarations = declarations;
    this.earlyRelease = earlyRelease;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation body) throws Throwable {
    ResultKind kind = kindOf(body);
    if (kind.isCoroutine()) {
      return Coroutines.watched(body, kind);
    }
    if (kind == ResultKind.MONO || kind == ResultKind.FLUX) {
      Object publisher = body.proceed();
      return publisher == null ? null : LockedPublisher.watched(publisher);
    }
    LockedCall call = stack.ofInnermostMethod();
    if (call == null) {
      return body.proceed();
    }
    // A retry inside the lock must not start the body again once the lock is lost.
    call.refuseIfLost();
    call.bodyBegan();
    earlyRelease.arrange(call, body);
    try {
      Object result = body.proceed();
      if (!goesOn(result)) {
        call.bodyEnded(null);
      }
      return result;
    } catch (Throwable thrown) {
      call.bodyEnded(thrown);
      throw thrown;
    }
  }

  private ResultKind kindOf(MethodInvocation body) {
    Class<?> target = requireNonNull(body.getThis()).getClass();
    Declaration declaration = declarations.find(body.getMethod(), target);
    return declaration == null ? ResultKind.VALUE : declaration.resultKind();
  }

  /** Returns whether the result is a future whose work may not have ended. */
  private static boolean goesOn(@Nullable Object result) {
    // A minimal stage is a CompletableFuture that refuses isDone().
    Object work =
        result instanceof CompletableFuture<?> stage ? stage.toCompletableFuture() : result;
    return work instanceof Future<?> future ? !future.isDone() : work instanceof CompletionStage;
  }
}
