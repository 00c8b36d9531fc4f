package dev.distlock.internal.reads;

import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;

import dev.distlock.internal.call.Invocation;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.util.StringUtils;

/**
 * What the {@code @Transactional} of a locked method is about to do.
 *
 * @param readOnly whether the body runs in a read-only transaction, of its own or of the caller
 * @param joined the resources of the caller's transaction, if the method joins that
 * @param suspended the same, if the method suspends it
 */
public record MethodTransaction(
    boolean readOnly, Collection<Object> joined, Collection<Object> suspended) {

  static MethodTransaction of(@Nullable Invocation call, BeanFactory beans) {
    var source = beans.getBeanProvider(TransactionAttributeSource.class).getIfUnique();
    TransactionAttribute attribute =
        call == null || source == null
            ? null
            : source.getTransactionAttribute(
                call.method(), call.joinPoint().getTarget().getClass());
    if (attribute == null) {
      return new MethodTransaction(isCurrentTransactionReadOnly(), List.of(), List.of());
    }
    Collection<Object> callers =
        isActualTransactionActive() ? resourcesOf(attribute.getQualifier(), beans) : List.of();
    boolean readOnly = callers.isEmpty() ? attribute.isReadOnly() : isCurrentTransactionReadOnly();
    int propagation = attribute.getPropagationBehavior();
    return propagation == PROPAGATION_REQUIRES_NEW || propagation == PROPAGATION_NOT_SUPPORTED
        ? new MethodTransaction(readOnly, List.of(), callers)
        : new MethodTransaction(readOnly, callers, List.of());
  }

  /** Picks the method's manager as Spring does. A JTA transaction spans every resource. */
  private static Collection<Object> resourcesOf(@Nullable String qualifier, BeanFactory beans) {
    TransactionManager manager =
        StringUtils.hasText(qualifier)
            ? qualifiedBeanOfType(beans, TransactionManager.class, qualifier)
            : beans.getBeanProvider(TransactionManager.class).getIfUnique();
    if (!(manager instanceof ResourceTransactionManager local)) {
      return getResourceMap().values();
    }
    if (!(getResource(local.getResourceFactory()) instanceof ResourceHolderSupport holder)
        || !holder.isSynchronizedWithTransaction()) {
      return List.of();
    }
    // The managers of JPA and Hibernate also bind their connection, but share no type.
    var bean = new BeanWrapperImpl(local);
    Object dataSource =
        bean.isReadableProperty("dataSource") ? bean.getPropertyValue("dataSource") : null;
    return Arrays.asList(holder, dataSource == null ? null : getResource(dataSource));
  }
}
