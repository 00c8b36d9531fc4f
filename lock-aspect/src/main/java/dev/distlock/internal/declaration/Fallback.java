package dev.distlock.internal.declaration;

import dev.distlock.LockBusyException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;

/** The method of the same bean that answers a call whose lock is busy. */
final class Fallback implements BusyAnswer {

  private final Method method;
  private final Method onInterface;
  private final boolean takesException;

  private Fallback(Method method, LockedMethod locked) {
    this.method = method;
    this.onInterface = onInterface(method, locked.targetClass());
    this.takesException = method.getParameterCount() > locked.method().getParameterCount();
  }

  static Fallback of(LockedMethod locked) {
    return new Fallback(FallbackSignature.find(locked), locked);
  }

  /**
   * Calls through the proxy where that reaches the target, so that the fallback keeps its advice.
   */
  @Override
  public @Nullable Object answer(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable {
    // A suspend function's continuation stays last.
    int position = args.length - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    Object[] passed =
        takesException ? ObjectUtils.addObjectToArray(args, busy.get(), position) : args;
    if (AopUtils.isJdkDynamicProxy(proxy) && onInterface.getDeclaringClass().isInstance(proxy)) {
      return AopUtils.invokeJoinpointUsingReflection(proxy, onInterface, passed);
    }
    boolean advisable =
        method.getDeclaringClass().isInstance(proxy)
            && LockedMethod.canOverride(proxy.getClass(), method);
    return AopUtils.invokeJoinpointUsingReflection(advisable ? proxy : target, method, passed);
  }

  private static Method onInterface(Method method, Class<?> targetClass) {
    return ClassUtils.getAllInterfacesForClassAsSet(targetClass).stream()
        .flatMap(type -> Arrays.stream(type.getMethods()))
        .filter(declared -> AopUtils.getMostSpecificMethod(declared, targetClass).equals(method))
        .findFirst()
        .orElse(method);
  }
}
