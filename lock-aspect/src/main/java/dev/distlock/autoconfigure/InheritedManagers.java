package dev.distlock.autoconfigure;

import dev.distlock.internal.transaction.SpringManagers;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.support.AbstractBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * Guards the transaction managers that a child context inherits. Its post-processors see only its
 * own beans, so a commit of its parent's manager would otherwise go through after a loss.
 */
final class InheritedManagers implements DisposableBean {

  private final SpringManagers managers;
  private final List<AbstractBeanFactory> ancestors = new ArrayList<>();

  /** A lazy manager is not created here, since it may not even be configured. */
  private final BeanPostProcessor followWhenCreated =
      new BeanPostProcessor() {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
          follow(bean);
          return bean;
        }
      };

  InheritedManagers(ApplicationContext context, SpringManagers managers) {
    this.managers = managers;
    for (ApplicationContext parent = context.getParent();
        parent != null;
        parent = parent.getParent()) {
      if (parent instanceof ConfigurableApplicationContext configurable
          && configurable.getBeanFactory() instanceof AbstractBeanFactory beans) {
        ancestors.add(beans);
        beans.addBeanPostProcessor(followWhenCreated);
        for (String name :
            parent.getBeanNamesForType(PlatformTransactionManager.class, false, false)) {
          if (beans.containsSingleton(name)) {
            follow(beans.getBean(name));
          }
        }
      }
    }
  }

  private void follow(Object bean) {
    Object target = Objects.requireNonNullElse(AopProxyUtils.getSingletonTarget(bean), bean);
    if (target instanceof PlatformTransactionManager manager) {
      managers.followUntilClosed(manager);
    }
  }

  @Override
  public void destroy() {
    ancestors.forEach(beans -> beans.getBeanPostProcessors().remove(followWhenCreated));
  }
}
