package dev.distlock.internal.expression;

import java.lang.reflect.Method;
import org.springframework.aop.framework.AopProxyUtils;

/** An expression's {@code #root}, with the properties it has in {@code @Cacheable}. */
final class ExpressionRoot {

  private final Method method;
  private final Object target;
  private final Object[] args;

  ExpressionRoot(Method method, Object target, Object[] args) {
    this.method = method;
    this.target = target;
    this.args = args;
  }

  public Method getMethod() {
    return method;
  }

  public String getMethodName() {
    return method.getName();
  }

  public Object getTarget() {
    return target;
  }

  public Class<?> getTargetClass() {
    return AopProxyUtils.ultimateTargetClass(target);
  }

  public Object[] getArgs() {
    return args;
  }
}
