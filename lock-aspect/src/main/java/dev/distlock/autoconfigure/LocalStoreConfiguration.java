package dev.distlock.autoconfigure;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.PropertySource;

/**
 * What tests get with the local store. Unlike {@code ConditionalOnProperty}, the condition allows
 * the spaces that the setting itself does.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnExpression(
    "environment.getProperty('distributed-lock.store', '').strip().equalsIgnoreCase('local')")
@Import(LocalTestLocks.class)
class LocalStoreConfiguration {

  /** Only in tests: a running application may well use Redis for something else. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.test.context.TestContext")
  @PropertySource("classpath:dev/distlock/autoconfigure/without-redis.properties")
  static class WithoutRedisHealth {}
}
