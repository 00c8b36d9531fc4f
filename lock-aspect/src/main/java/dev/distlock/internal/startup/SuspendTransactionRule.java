package dev.distlock.internal.startup;

import dev.distlock.internal.declaration.LockedMethod;
import java.util.Arrays;
import java.util.List;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionDefinition;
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
    List<String> blocking = namesOf(PlatformTransactionManager.class, beans);
    String named = transaction.getQualifier();
    boolean namesBlockingManager = named != null && blocking.contains(named);
    boolean allAreBlocking =
        !blocking.isEmpty() && namesOf(ReactiveTransactionManager.class, beans).isEmpty();
    if (namesBlockingManager || allAreBlocking) {
      throw locked.invalid(
          bean,
          "it suspends, so its @Transactional does nothing with the blocking manager "
              + (namesBlockingManager ? "[" + named + "]" : blocking),
          "Use a TransactionTemplate inside the function, remove suspend, or add a reactive transaction manager");
    }
  }

  private static List<String> namesOf(Class<?> type, ListableBeanFactory beans) {
    return Arrays.asList(
        BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, type, true, false));
  }

  private static boolean wantsTransaction(int propagation) {
    return propagation != TransactionDefinition.PROPAGATION_SUPPORTS
        && propagation != TransactionDefinition.PROPAGATION_NOT_SUPPORTED
        && propagation != TransactionDefinition.PROPAGATION_NEVER;
  }
}
