package dev.distlock.internal.reads;

import static org.springframework.beans.factory.annotation.BeanFactoryAnnotationUtils.qualifiedBeanOfType;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResource;
import static org.springframework.transaction.support.TransactionSynchronizationManager.getResourceMap;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;

import dev.distlock.internal.call.Invocation;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.interceptor.TransactionAttribute;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.ResourceHolderSupport;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * What the {@code @Transactional} of a locked method is about to do.
 *
 * @param definition null if the method has none
 * @param callers the resources of the transaction that the method's manager is running already
 */
public record MethodTransaction(
    @Nullable TransactionDefinition definition, Collection<Object> callers) {

  boolean suspends(Object resource) {
    return suspendsCallers() && callers.contains(resource);
  }

  public boolean joins(Object resource) {
    return !suspendsCallers() && callers.contains(resource);
  }

  /** Whether the body runs in a read-only transaction, of its own or of the caller. */
  public boolean isReadOnly() {
    return definition != null && callers.isEmpty()
        ? definition.isReadOnly()
        : isCurrentTransactionReadOnly();
  }

  private boolean suspendsCallers() {
    return definition != null
        && (definition.getPropagationBehavior() == PROPAGATION_REQUIRES_NEW
            || definition.getPropagationBehavior() == PROPAGATION_NOT_SUPPORTED);
  }

  /** Picks a method's manager as Spring does. */
  static final class Finder {

    private final BeanFactory beans;
    private final Supplier<Optional<TransactionAttributeSource>> attributes;

    /** The keys under which a manager binds its resources, by qualifier. JTA has none. */
    private final Map<String, List<Object>> resourceKeys = new ConcurrentHashMap<>();

    Finder(BeanFactory beans) {
      this.beans = beans;
      var sources = beans.getBeanProvider(TransactionAttributeSource.class);
      attributes = SingletonSupplier.of(() -> Optional.ofNullable(sources.getIfUnique()));
    }

    MethodTransaction of(@Nullable Invocation call) {
      TransactionAttribute attribute = call == null ? null : attributeOf(call);
      if (attribute == null || !isActualTransactionActive()) {
        return new MethodTransaction(attribute, List.of());
      }
      List<Object> keys =
          resourceKeys.computeIfAbsent(
              Objects.toString(attribute.getQualifier(), ""), this::resourceKeysOf);
      if (keys.isEmpty()) {
        return new MethodTransaction(attribute, getResourceMap().values());
      }
      boolean running =
          getResource(keys.get(0)) instanceof ResourceHolderSupport holder
              && holder.isSynchronizedWithTransaction();
      return new MethodTransaction(
          attribute, running ? keys.stream().map(key -> getResource(key)).toList() : List.of());
    }

    private @Nullable TransactionAttribute attributeOf(Invocation call) {
      Class<?> target = call.joinPoint().getTarget().getClass();
      return attributes
          .get()
          .map(source -> source.getTransactionAttribute(call.method(), target))
          .orElse(null);
    }

    private List<Object> resourceKeysOf(String qualifier) {
      TransactionManager manager =
          StringUtils.hasText(qualifier)
              ? qualifiedBeanOfType(beans, TransactionManager.class, qualifier)
              : beans.getBeanProvider(TransactionManager.class).getIfUnique();
      if (!(manager instanceof ResourceTransactionManager local)) {
        return List.of();
      }
      // The managers of JPA and Hibernate also bind their connection, but share no type.
      BeanWrapper properties = new BeanWrapperImpl(local);
      Object dataSource =
          properties.isReadableProperty("dataSource")
              ? properties.getPropertyValue("dataSource")
              : null;
      return Stream.of(local.getResourceFactory(), dataSource).filter(Objects::nonNull).toList();
    }
  }
}
