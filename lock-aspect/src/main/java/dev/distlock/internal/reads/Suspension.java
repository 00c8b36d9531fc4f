package dev.distlock.internal.reads;

import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;

import dev.distlock.internal.call.Invocation;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.util.StringUtils;

/**
 * A locked method's {@code REQUIRES_NEW} or {@code NOT_SUPPORTED}, which is about to set the
 * caller's transaction aside.
 *
 * @param manager null if it cannot be told which one Spring will pick
 */
record Suspension(@Nullable TransactionManager manager) {

  /** Returns null if the call suspends nothing. */
  static @Nullable Suspension by(@Nullable Invocation call, BeanFactory beans) {
    if (call == null || !isActualTransactionActive()) {
      return null;
    }
    var source = beans.getBeanProvider(TransactionAttributeSource.class).getIfUnique();
    Class<?> target = call.joinPoint().getTarget().getClass();
    TransactionAttribute attribute =
        source == null ? null : source.getTransactionAttribute(call.method(), target);
    if (attribute == null
        || (attribute.getPropagationBehavior() != PROPAGATION_REQUIRES_NEW
            && attribute.getPropagationBehavior() != PROPAGATION_NOT_SUPPORTED)) {
      return null;
    }
    String qualifier = attribute.getQualifier();
    return new Suspension(
        StringUtils.hasText(qualifier)
            ? qualifiedBeanOfType(beans, TransactionManager.class, qualifier)
            : beans.getBeanProvider(TransactionManager.class).getIfUnique());
  }

  /** Returns whether the body runs without this resource. A JTA transaction spans them all. */
  boolean hides(Object resource) {
    return !(manager instanceof ResourceTransactionManager local)
        || resource.equals(getResource(local.getResourceFactory()));
  }
}
