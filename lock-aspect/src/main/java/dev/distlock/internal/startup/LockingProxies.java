package dev.distlock.internal.startup;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;

/** Looks inside a finished bean for the proxy that applies the lock aspect. */
final class LockingProxies {

  private final Class<?> aspectType;

  LockingProxies(Class<?> aspectType) {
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

  /** Returns the advisors that a locking proxy applies before the lock. */
  List<Advisor> outsideLock(Advised proxy) {
    return Arrays.stream(proxy.getAdvisors()).takeWhile(each -> !isLockAdvisor(each)).toList();
  }

  private boolean isLockAdvisor(Advisor advisor) {
    return advisor.getAdvice() instanceof AbstractAspectJAdvice advice
        && advice.getAspectJAdviceMethod().getDeclaringClass().isAssignableFrom(aspectType);
  }
}
