package dev.distlock.support;

import dev.distlock.DistributedLocks;
import dev.distlock.autoconfigure.DistributedLockAutoConfiguration;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.context.annotation.Configurations;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.DeferredImportSelector;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.ClassUtils;

/** One application of a fleet: its own context, engine and connections. */
public record LockNode(ConfigurableApplicationContext context) implements AutoCloseable {

  public static final Map<String, String> LOCAL = Map.of("distributed-lock.store", "local");

  /** Boot 4 moved and renamed it. */
  public static final Class<?> REDIS_AUTO_CONFIGURATION =
      Stream.of(
              "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
              "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration")
          .filter(name -> ClassUtils.isPresent(name, null))
          .map(name -> ClassUtils.resolveClassName(name, null))
          .findFirst()
          .orElseThrow();

  @Import(AutoConfigured.class)
  static class Boot {}

  /** Deferred, so that Boot's conditions see the beans that a test defines. */
  static class AutoConfigured implements DeferredImportSelector {
    @Override
    public String[] selectImports(AnnotationMetadata importer) {
      var sorted =
          AutoConfigurations.of(
              AopAutoConfiguration.class,
              LifecycleAutoConfiguration.class,
              PropertyPlaceholderAutoConfiguration.class,
              REDIS_AUTO_CONFIGURATION,
              DistributedLockAutoConfiguration.class);
      return Stream.of(Configurations.getClasses(sorted))
          .map(Class::getName)
          .toArray(String[]::new);
    }
  }

  public static LockNode start(Map<String, String> properties, Class<?>... beans) {
    var context = new AnnotationConfigApplicationContext();
    TestPropertyValues.of(properties).applyTo(context);
    ConfigurationPropertySources.attach(context.getEnvironment());
    for (Class<?> bean : beans) {
      context.register(bean);
    }
    context.register(Boot.class);
    context.refresh();
    return new LockNode(context);
  }

  public DistributedLocks locks() {
    return bean(DistributedLocks.class);
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  @Override
  public void close() {
    context.close();
  }
}
