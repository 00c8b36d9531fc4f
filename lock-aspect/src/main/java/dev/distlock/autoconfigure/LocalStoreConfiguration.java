package dev.distlock.autoconfigure;

import dev.distlock.autoconfigure.DistributedLockProperties.Store;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.PropertySource;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** What comes with the local store. */
@Configuration(proxyBeanMethods = false)
@Conditional(LocalStoreConfiguration.StoreIsLocal.class)
@Import({LocalTestLocks.class, LocalStoreWarning.class})
class LocalStoreConfiguration {

  /**
   * Switches off Boot's health check of Redis, which would fail without a server. Only in tests: a
   * running application may well use Redis for something else.
   */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.test.context.TestContext")
  @PropertySource("classpath:dev/distlock/autoconfigure/without-redis.properties")
  static class WithoutRedisHealth {}

  /** Unlike {@code ConditionalOnProperty}, allows the spaces that the setting itself does. */
  static class StoreIsLocal implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      String store = context.getEnvironment().getProperty("distributed-lock.store", "");
      return store.strip().equalsIgnoreCase(Store.LOCAL.name());
    }
  }
}
