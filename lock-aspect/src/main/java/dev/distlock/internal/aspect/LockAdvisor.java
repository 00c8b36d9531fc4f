package dev.distlock.internal.aspect;

import java.util.Arrays;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.aspectj.annotation.ReflectiveAspectJAdvisorFactory;
import org.springframework.aop.aspectj.annotation.SingletonMetadataAwareAspectInstanceFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.DefaultPointcutAdvisor;

/**
 * Applies an {@code @Aspect}'s one advice wherever a Spring pointcut matches.
 *
 * <p>As a bean of its own, the aspect would have AspectJ match every method of every bean, which
 * takes seconds in a large application, and would miss annotations on interfaces, on overridden
 * methods and inside other annotations.
 */
@SuppressWarnings("serial") // Spring's base class is serializable, but an aspect is not
public final class LockAdvisor extends DefaultPointcutAdvisor {

  private final IntSupplier order;

  /** Advisors are created before ordinary beans, so the order is asked for only when needed. */
  public LockAdvisor(Object aspect, Pointcut pointcut, IntSupplier order) {
    var instance = new SingletonMetadataAwareAspectInstanceFactory(aspect, "distributedLock");
    setAdvice(new ReflectiveAspectJAdvisorFactory().getAdvisors(instance).get(0).getAdvice());
    setPointcut(pointcut);
    this.order = order;
  }

  /** Returns whether the bean is a proxy that takes locks. */
  public static boolean isIn(@Nullable Object bean) {
    return bean instanceof Advised proxy
        && Arrays.stream(proxy.getAdvisors()).anyMatch(LockAdvisor.class::isInstance);
  }

  @Override
  public int getOrder() {
    return order.getAsInt();
  }
}
