package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.util.ClassUtils;

/** One context's {@code oncePerPeriod} methods. */
final class Jobs {

  private final ConfigurableListableBeanFactory beans;
  private final LongSupplier nanoTime;
  private final Map<Class<?>, Map<Method, Job>> byClass = new ConcurrentHashMap<>();

  Jobs(ConfigurableListableBeanFactory beans, LongSupplier nanoTime) {
    this.beans = beans;
    this.nanoTime = nanoTime;
  }

  /** A method is one job, however many locks it has and through whichever type it is called. */
  Job of(LockedMethod locked, Set<Scheduled> annotations) {
    String name = ClassUtils.getQualifiedMethodName(locked.method(), locked.targetClass());
    return byClass
        .computeIfAbsent(locked.targetClass(), type -> new ConcurrentHashMap<>())
        .computeIfAbsent(locked.method(), method -> new Job(name, annotations, beans, nanoTime));
  }

  /** As {@link Declarations#beanCreated}. */
  void beanCreated(Object bean) {
    Map<Method, Job> jobs =
        byClass.get(ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean)));
    // A scoped proxy only forwards to another bean, which comes here in its own right.
    if (jobs == null || bean instanceof ScopedObject) {
      return;
    }
    for (Job job : jobs.values()) {
      if (isSchedulingOn()) {
        job.beanScheduled(bean);
      } else {
        job.beanLeftUnscheduled(bean);
      }
    }
  }

  /** A parent's post-processor does not count, since it never sees this context's beans. */
  private boolean isSchedulingOn() {
    return !(beans instanceof AbstractBeanFactory factory)
        || factory.getBeanPostProcessors().stream()
            .anyMatch(ScheduledAnnotationBeanPostProcessor.class::isInstance);
  }
}
