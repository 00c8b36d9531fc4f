package dev.distlock.internal.call;

import dev.distlock.LockBusyException;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.Refusal;
import java.lang.reflect.Method;
import java.util.List;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;
import org.jspecify.annotations.Nullable;

/** A declaration, applied to one invocation. */
public record Invocation(Declaration declaration, ProceedingJoinPoint joinPoint) {

  public boolean applies() {
    return declaration.applies(joinPoint.getTarget(), joinPoint.getArgs());
  }

  public List<String> keys() {
    return declaration.keys(joinPoint.getTarget(), joinPoint.getArgs());
  }

  public Method method() {
    return ((MethodSignature) joinPoint.getSignature()).getMethod();
  }

  public boolean canReturn(Class<?> type) {
    return method().getReturnType().isAssignableFrom(type);
  }

  /** Returns the result of a skip or a fallback, or throws. */
  public @Nullable Object refused(Refusal refusal) throws Throwable {
    if (!refusal.isBusy()) {
      throw refusal.toException();
    }
    return declaration.whenBusy(
        joinPoint.getTarget(),
        joinPoint.getThis(),
        joinPoint.getArgs(),
        () -> (LockBusyException) refusal.toException());
  }
}
