package dev.distlock.internal.call;

import dev.distlock.internal.declaration.Declaration;
import java.lang.reflect.Method;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.reflect.MethodSignature;

/** A method's declarations, applied to one invocation. */
public record Invocation(Declaration declaration, ProceedingJoinPoint joinPoint) {

  public Method method() {
    return ((MethodSignature) joinPoint.getSignature()).getMethod();
  }
}
