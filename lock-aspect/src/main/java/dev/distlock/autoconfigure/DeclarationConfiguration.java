package dev.distlock.autoconfigure;

import static org.springframework.beans.factory.config.BeanDefinition.ROLE_INFRASTRUCTURE;

import dev.distlock.internal.aspect.DistributedLockAspect;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.startup.DeclarationCheck;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Finds the annotations, and checks them at start-up. */
@Configuration(proxyBeanMethods = false)
@Role(ROLE_INFRASTRUCTURE)
class DeclarationConfiguration {
  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static Declarations distributedLockDeclarations(ConfigurableListableBeanFactory beanFactory) {
    return new Declarations(beanFactory);
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static DeclarationCheck distributedLockDeclarationCheck(
      Declarations declarations,
      ConfigurableListableBeanFactory beanFactory,
      ObjectProvider<DistributedLockProperties> properties) {
    return new DeclarationCheck(
        declarations,
        beanFactory,
        DistributedLockAspect.class,
        () -> properties.getObject().allowSelfCalls());
  }
}
