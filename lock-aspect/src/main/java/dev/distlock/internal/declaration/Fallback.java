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

/**
 * The method of the same bean that answers a call whose lock is busy.
 *
 * @param name as the annotation gives it
 * @param onInterface the method as an interface declares it, which an interface-based proxy needs;
 *     the method itself if no interface does
 */
record Fallback(String name, Method method, Method onInterface) implements BusyAnswer {

  static Fallback of(String name, LockedMethod locked) {
    Method method = new FallbackSignature(name, locked).find();
    return new Fallback(name, method, onInterface(method, locked.targetClass()));
  }

  private static Method onInterface(Method method, Class<?> targetClass) {
    return ClassUtils.getAllInterfacesForClassAsSet(targetClass).stream()
        .flatMap(type -> Arrays.stream(type.getMethods()))
        .filter(declared -> AopUtils.getMostSpecificMethod(declared, targetClass).equals(method))
        .findFirst()
        .orElse(method);
  }

  @Override
  public String outcome() {
    return "falls back to " + name;
  }

  /** Calls through the proxy if it forwards the fallback, so that its other annotations apply. */
  @Override
  public @Nullable Object answer(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable {
    // A suspend function's continuation stays last.
    int position = args.length - (KotlinDetector.isSuspendingFunction(method) ? 1 : 0);
    boolean takesException = method.getParameterCount() > args.length;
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
}
