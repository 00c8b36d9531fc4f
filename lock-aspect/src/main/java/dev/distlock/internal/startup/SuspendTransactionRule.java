package dev.distlock.internal.startup;

import dev.distlock.internal.declaration.LockedMethod;
import java.util.List;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttribute;

/**
 * Refuses {@code @Transactional} on a suspend function that only a blocking manager can serve. The
 * body would run outside the transaction, so nothing could roll it back when the lock is lost.
 */
final class SuspendTransactionRule {

  private SuspendTransactionRule() {}

  static void check(String bean, LockedMethod locked, ListableBeanFactory beans) {
    TransactionAttribute transaction =
        KotlinDetector.isSuspendingFunction(locked.method())
            ? new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(locked.method(), locked.targetClass())
            : null;
    if (transaction == null || !wantsTransaction(transaction.getPropagationBehavior())) {
      return;
    }
    List<String> managers =
        List.of(
            BeanFactoryUtils.beanNamesForTypeIncludingAncestors(
                beans, TransactionManager.class, true, false));
    String named = String.valueOf(transaction.getQualifier());
    List<String> candidates = managers.contains(named) ? List.of(named) : managers;
    if (!candidates.isEmpty()
        && candidates.stream()
            .allMatch(name -> beans.isTypeMatch(name, PlatformTransactionManager.class))) {
      throw locked.invalid(
          bean,
          "it suspends, so its @Transactional does nothing with the blocking manager " + candidates,
          "Use a TransactionTemplate inside the function, remove suspend, or add a reactive transaction manager");
    }
  }

  private static boolean wantsTransaction(int propagation) {
    return propagation != TransactionDefinition.PROPAGATION_SUPPORTS
        && propagation != TransactionDefinition.PROPAGATION_NOT_SUPPORTED
        && propagation != TransactionDefinition.PROPAGATION_NEVER;
  }
}
