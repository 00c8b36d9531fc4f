package dev.distlock.internal.aspect;

import java.util.function.IntSupplier;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.aspectj.annotation.ReflectiveAspectJAdvisorFactory;
import org.springframework.aop.aspectj.annotation.SingletonMetadataAwareAspectInstanceFactory;
import org.springframework.core.Ordered;

/**
 * Applies an {@code @Aspect}'s one advice wherever a Spring pointcut matches.
 *
 * <p>As a bean of its own, the aspect would have AspectJ match every method of every bean, which
 * takes seconds in a large application, and would miss annotations on interfaces, on overridden
 * methods and inside other annotations.
 */
public final class LockAdvisor implements PointcutAdvisor, Ordered {

  private final Advice advice;
  private final Pointcut pointcut;
  private final IntSupplier order;

  /** Advisors are created before ordinary beans, so the order is asked for only when needed. */
  public LockAdvisor(Object aspect, Pointcut pointcut, IntSupplier order) {
    var instance = new SingletonMetadataAwareAspectInstanceFactory(aspect, "distributedLock");
    this.advice = new ReflectiveAspectJAdvisorFactory().getAdvisors(instance).get(0).getAdvice();
    this.pointcut = pointcut;
    this.order = order;
  }

  @Override
  public Advice getAdvice() {
    return advice;
  }

  @Override
  public Pointcut getPointcut() {
    return pointcut;
  }

  @Override
  public int getOrder() {
    return order.getAsInt();
  }
}
