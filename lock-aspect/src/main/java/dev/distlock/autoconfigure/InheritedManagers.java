package dev.distlock.autoconfigure;

import dev.distlock.internal.transaction.SpringManagers;
import java.util.Objects;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.context.ApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * Guards the transaction managers that a child context inherits. Its post-processors see only its
 * own beans, so a commit of its parent's manager would otherwise go through after a loss.
 */
final class InheritedManagers {

  InheritedManagers(ApplicationContext context, SpringManagers managers) {
    for (ApplicationContext parent = context.getParent();
        parent != null;
        parent = parent.getParent()) {
      for (Object bean :
          parent.getBeansOfType(PlatformTransactionManager.class, false, false).values()) {
        var manager =
            (PlatformTransactionManager)
                Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean);
        managers.followUntilClosed(manager);
      }
    }
  }
}
