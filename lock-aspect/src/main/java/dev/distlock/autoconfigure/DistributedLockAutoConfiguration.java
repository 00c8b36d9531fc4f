package dev.distlock.autoconfigure;

import static org.springframework.beans.factory.config.BeanDefinition.ROLE_INFRASTRUCTURE;

import dev.distlock.DistributedLocks;
import dev.distlock.autoconfigure.DistributedLockProperties.Store;
import dev.distlock.internal.aspect.DefaultDistributedLocks;
import dev.distlock.internal.aspect.DistributedLockAspect;
import dev.distlock.internal.aspect.LockAdvisor;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.declaration.DeclarationCheck;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.store.LocalLockStore;
import dev.distlock.internal.transaction.CommitGuard;
import dev.distlock.internal.transaction.ThreadTransaction;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Switches on {@link dev.distlock.DistributedLock} and {@link dev.distlock.DistributedLocks}. It
 * has no conditions: an annotated method must never run unlocked because something was missing.
 */
@AutoConfiguration
@EnableConfigurationProperties(DistributedLockProperties.class)
public final class DistributedLockAutoConfiguration {

  DistributedLockAutoConfiguration() {}

  @Bean
  LockRuntime distributedLockRuntime(
      ApplicationContext context,
      DistributedLockProperties properties,
      ObjectProvider<RedisConnectionFactory> factories) {
    if (properties.store() == Store.LOCAL) {
      return new LockRuntime(
          context, (clock, threads) -> new LocalLockStore(clock), properties.redisTimeout());
    }
    RedisConnectionFactory factory = factories.getIfAvailable();
    if (factory == null) {
      throw new InvalidConfigurationPropertyValueException(
          "distributed-lock.store",
          "redis",
          "There is no RedisConnectionFactory bean. Let Boot configure one from"
              + " spring.data.redis.*, or set distributed-lock.store=local in tests.");
    }
    var settings =
        new RedisLockStore.Settings(
            properties.keyPrefix(), properties.redisTimeout(), properties.replicaAcks());
    try {
      return new LockRuntime(
          context,
          (clock, threads) -> RedisLockStore.open(factory, settings, clock, threads),
          properties.redisTimeout());
    } catch (IllegalStateException refused) {
      throw new UnfitFactoryException(factory, refused);
    }
  }

  @Bean
  DistributedLocks distributedLocks(CallFactory calls) {
    return new DefaultDistributedLocks(calls);
  }

  @Bean
  CallFactory distributedLockCalls(
      LockRuntime runtime,
      CallStack stack,
      ThreadTransaction transaction,
      ObjectProvider<LockObserver> observer,
      DistributedLockProperties properties) {
    return new CallFactory(
        runtime,
        stack,
        transaction::keys,
        observer.getIfAvailable(() -> LockObserver.NONE),
        properties.waitTime(),
        properties.leaseTime());
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static LockAdvisor distributedLockAdvisor(
      Declarations declarations,
      ObjectProvider<CallFactory> calls,
      ObjectProvider<DistributedLockProperties> properties) {
    return new LockAdvisor(
        new DistributedLockAspect(declarations, SingletonSupplier.of(calls::getObject)),
        declarations.pointcut(),
        () -> properties.getObject().order());
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static CallStack distributedLockCallStack() {
    return new CallStack();
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static ThreadTransaction distributedLockThreadTransaction() {
    return new ThreadTransaction();
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static CommitGuard distributedLockCommitGuard(CallStack stack, ThreadTransaction transaction) {
    return new CommitGuard(stack, transaction);
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static Declarations distributedLockDeclarations(ConfigurableListableBeanFactory beanFactory) {
    return new Declarations(beanFactory);
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static DeclarationCheck distributedLockDeclarationCheck(
      Declarations declarations, ConfigurableListableBeanFactory beanFactory) {
    return new DeclarationCheck(declarations, beanFactory, DistributedLockAspect.class);
  }
}
