package dev.distlock.internal.reactive;

import dev.distlock.internal.call.CallStack;
import java.util.List;
import org.aspectj.lang.ProceedingJoinPoint;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ReflectiveMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/**
 * The rest of a call, for running after the aspect has returned.
 *
 * <p>Inner aspects find their join point and bound arguments through the invocation that Spring
 * exposes on the thread, so one must be exposed again. The original cannot proceed in our place: it
 * still stands at the outermost around advice.
 */
final class DeferredInvocation extends ReflectiveMethodInvocation {

  private final ProxyMethodInvocation exposed;
  private final ProceedingJoinPoint joinPoint;

  /** Returns a body that proceeds on any thread, any number of times. */
  static CallStack.Body of(ProceedingJoinPoint joinPoint) {
    ProxyMethodInvocation exposed;
    try {
      exposed = (ProxyMethodInvocation) ExposeInvocationInterceptor.currentInvocation();
    } catch (IllegalStateException deferredByOuterAdvice) {
      return joinPoint::proceed;
    }
    var rest = new DeferredInvocation(exposed, joinPoint);
    return () -> ExposeInvocationInterceptor.INSTANCE.invoke(rest);
  }

  private DeferredInvocation(ProxyMethodInvocation exposed, ProceedingJoinPoint joinPoint) {
    super(
        exposed.getProxy(),
        exposed.getThis(),
        exposed.getMethod(),
        exposed.getArguments(),
        null,
        List.of());
    this.exposed = exposed;
    this.joinPoint = joinPoint;
  }

  @Override
  public @Nullable Object proceed() throws Throwable {
    return joinPoint.proceed();
  }

  @Override
  public void setUserAttribute(String key, @Nullable Object value) {
    exposed.setUserAttribute(key, value);
  }

  @Override
  public @Nullable Object getUserAttribute(String key) {
    return exposed.getUserAttribute(key);
  }
}
