package dev.distlock.internal.reads;

import static org.springframework.beans.factory.BeanFactoryUtils.beanNamesForTypeIncludingAncestors;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;

import dev.distlock.internal.call.Invocation;
import dev.distlock.internal.call.ReadGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAttributeSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Two things can answer a read with what was true before the lock. A {@link SessionCache} is
 * refreshed. A {@link MySqlSnapshot} cannot be, so work that reads from an old one must fail.
 */
public final class FreshReads implements ReadGuard {

  private final List<SessionCache> caches;
  private final ObjectProvider<TransactionAttributeSource> attributes;
  private final ListableBeanFactory beans;

  public FreshReads(
      List<SessionCache> caches,
      ObjectProvider<TransactionAttributeSource> attributes,
      ListableBeanFactory beans) {
    this.caches = caches;
    this.attributes = attributes;
    this.beans = beans;
  }

  @Override
  public Runnable keyAcquired(String key, @Nullable Invocation invocation) {
    Map<Object, Object> bound = TransactionSynchronizationManager.getResourceMap();
    if (bound.isEmpty()) {
      return () -> {};
    }
    List<Object> resources = List.copyOf(bound.values());
    List<MySqlSnapshot> snapshots = MySqlSnapshot.among(resources);
    List<MySqlSnapshot> stale = snapshots.stream().filter(MySqlSnapshot::isTaken).toList();
    TransactionDefinition own = snapshots.isEmpty() ? null : transactionOf(invocation);
    if (own != null && suspends(own)) {
      // A refresh would take the caller's snapshot, and so hide from it what the method commits.
      return () -> {};
    }
    if (stale.isEmpty()) {
      resources.forEach(resource -> caches.forEach(cache -> cache.refresh(resource, key)));
      return () -> {};
    }
    if (own != null) {
      throw StaleReadCheck.refusal(key);
    }
    List<BooleanSupplier> staleReads = new ArrayList<>();
    resources.forEach(resource -> caches.forEach(cache -> staleReads.add(cache.watch(resource))));
    stale.forEach(snapshot -> staleReads.add(snapshot.watch()));
    return StaleReadCheck.begin(key, staleReads);
  }

  /** Null also among several managers, where the method's need not be the caller's. */
  private @Nullable TransactionDefinition transactionOf(@Nullable Invocation invocation) {
    TransactionAttributeSource source = attributes.getIfUnique();
    return invocation == null
            || source == null
            || beanNamesForTypeIncludingAncestors(beans, PlatformTransactionManager.class).length
                != 1
        ? null
        : source.getTransactionAttribute(
            invocation.method(), invocation.joinPoint().getTarget().getClass());
  }

  private static boolean suspends(TransactionDefinition transaction) {
    int propagation = transaction.getPropagationBehavior();
    return propagation == PROPAGATION_REQUIRES_NEW || propagation == PROPAGATION_NOT_SUPPORTED;
  }
}
