package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.util.ClassUtils;

/** Looks inside a finished bean for the proxy that applies the lock aspect. */
final class Proxies {

  private final Class<?> aspectType;

  Proxies(Class<?> aspectType) {
    this.aspectType = aspectType;
  }

  /** Returns the proxy with the lock's advice, which may be wrapped in others, or null. */
  @Nullable Advised locking(@Nullable Object bean) {
    if (!(bean instanceof Advised proxy)) {
      return null;
    }
    return Arrays.stream(proxy.getAdvisors()).anyMatch(this::isLockAdvisor)
        ? proxy
        : locking(AopProxyUtils.getSingletonTarget(proxy));
  }

  /** A user's test may put a mock in a locked bean's place. Spring never proxies those. */
  static boolean isMock(Object bean) {
    try {
      Class<?> mocks = ClassUtils.forName("org.mockito.Mockito", bean.getClass().getClassLoader());
      Method details = mocks.getMethod("mockingDetails", Object.class);
      return (Boolean)
          details.getReturnType().getMethod("isMock").invoke(details.invoke(null, bean));
    } catch (ReflectiveOperationException noMockito) {
      return false;
    }
  }

  private boolean isLockAdvisor(Advisor advisor) {
    return advisor.getAdvice() instanceof AbstractAspectJAdvice advice
        && advice.getAspectJAdviceMethod().getDeclaringClass().isAssignableFrom(aspectType);
  }
}
