package dev.distlock.internal.call;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import java.lang.reflect.Method;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;

/** A method's declarations, applied to one invocation. */
public record Invocation(Declaration declaration, ProceedingJoinPoint joinPoint) {

  public Method method() {
    return ((MethodSignature) joinPoint.getSignature()).getMethod();
  }

  /** Returns the result of a skip or a fallback, or throws. */
  public @Nullable Object refused(LockedCall call, Refusal busy) throws Throwable {
    return requireNonNull(call.acquisition.latest().declaration())
        .whenBusy(
            joinPoint.getTarget(),
            joinPoint.getThis(),
            joinPoint.getArgs(),
            () -> call.acquisition.explain(busy));
  }
}
