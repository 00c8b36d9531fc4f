package dev.distlock.autoconfigure;

import static org.springframework.beans.factory.config.BeanDefinition.ROLE_INFRASTRUCTURE;

import dev.distlock.DistributedLocks;
import dev.distlock.LockKeyCustomizer;
import dev.distlock.LockOptions;
import dev.distlock.internal.aspect.DefaultDistributedLocks;
import dev.distlock.internal.aspect.DistributedLockAspect;
import dev.distlock.internal.aspect.EarlyRelease;
import dev.distlock.internal.aspect.LockAdvisor;
import dev.distlock.internal.aspect.LockedProxies;
import dev.distlock.internal.call.CallFactory;
import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.CancelledCalls;
import dev.distlock.internal.call.ChildCalls;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.call.RequestFactory;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.lifecycle.LateLocks;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.lifecycle.ShutdownNotice;
import dev.distlock.internal.ops.KeyInspector;
import dev.distlock.internal.startup.DeclarationCheck;
import dev.distlock.internal.transaction.DynamicDataSources;
import dev.distlock.internal.transaction.SpringManagers;
import dev.distlock.internal.transaction.ThreadTransactions;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.DependsOn;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.util.function.SingletonSupplier;

/**
 * Switches on {@link dev.distlock.DistributedLock} and {@link dev.distlock.DistributedLocks}. It
 * has no conditions: an annotated method must never run unlocked because something was missing.
 */
@AutoConfiguration
@EnableConfigurationProperties(DistributedLockProperties.class)
@Import({
  StoreConnections.class,
  LocalStoreConfiguration.class,
  CallStack.class,
  CancelledCalls.class,
  NodeSharing.class,
  BareChildren.class,
  LockObserver.class,
  LockedProxies.class
})
public final class DistributedLockAutoConfiguration {

  private static final String CALLS = "distributedLockCalls";
  private static final String INHERITED_MANAGERS = "distributedLockInheritedManagers";
  private static final String SHUTDOWN_NOTICE = "distributedLockShutdownNotice";

  DistributedLockAutoConfiguration() {}

  @Bean
  DistributedLocks distributedLocks(CallFactory calls, LockRuntime runtime) {
    return new DefaultDistributedLocks(calls, new KeyInspector(runtime)::inspect);
  }

  @Bean
  LockRuntime distributedLockRuntime(
      ConfigurableApplicationContext context,
      DistributedLockProperties properties,
      StoreConnections connections) {
    var lateLocks = new LateLocks(CALLS, connections.lifecycle());
    return new LockRuntime(context, connections::openStore, lateLocks, properties.redisTimeout());
  }

  @Bean(SHUTDOWN_NOTICE)
  ShutdownNotice distributedLockShutdownNotice(
      ConfigurableApplicationContext context, LockRuntime runtime) {
    ChildCalls childCalls = childCallsIn(context.getBeanFactory());
    return new ShutdownNotice(
        context, childCalls == null ? runtime::shutdownBegan : childCalls::shutdownBegan);
  }

  /** Returns null unless the context uses its parent's node. */
  private static @Nullable ChildCalls childCallsIn(ConfigurableListableBeanFactory beans) {
    return beans.containsLocalBean(ChildCalls.BEAN)
        ? beans.getBean(ChildCalls.BEAN, ChildCalls.class)
        : null;
  }

  @Bean(INHERITED_MANAGERS)
  InheritedManagers distributedLockInheritedManagers(
      ConfigurableListableBeanFactory beans, SpringManagers managers) {
    return new InheritedManagers(beans, managers);
  }

  /**
   * Never lazy: the first locked call may come when no bean can be created any more.
   *
   * <p>Listeners hear of a close in the order of their creation. The notice is created first, so
   * that it comes before a listener that is given {@link DistributedLocks}, and waits for its
   * worker.
   */
  @Bean(CALLS)
  @Lazy(false)
  @DependsOn({INHERITED_MANAGERS, SHUTDOWN_NOTICE})
  CallFactory distributedLockCalls(
      LockRuntime runtime,
      CallStack stack,
      CancelledCalls cancelled,
      ThreadTransactions transactions,
      LockObserver observer,
      ObjectProvider<ReadGuard> reads,
      ConfigurableListableBeanFactory beans,
      DistributedLockProperties properties) {
    LockOptions defaults =
        LockOptions.defaults()
            .withWaitTime(properties.waitTime())
            .withLeaseTime(properties.leaseTime())
            .withMaxHoldTime(properties.maxHoldTime())
            .withFreshReads(properties.freshReads());
    // Unlike an injected provider, this prefers a child context's own bean to its parent's.
    LockKeyCustomizer customizer = beans.getBeanProvider(LockKeyCustomizer.class).getIfAvailable();
    return new CallFactory(
        runtime,
        new RequestFactory(customizer, defaults),
        stack,
        cancelled,
        transactions::current,
        observer,
        reads.getIfAvailable(() -> ReadGuard.NONE),
        childCallsIn(beans));
  }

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

  // These cannot be imported: they are made before Spring can autowire a constructor.

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static ThreadTransactions distributedLockThreadTransactions(CallStack stack) {
    return new ThreadTransactions(stack);
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static SpringManagers distributedLockSpringManagers(ThreadTransactions transactions) {
    return new SpringManagers(transactions);
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  static EarlyRelease distributedLockEarlyRelease(
      ThreadTransactions transactions, ConfigurableListableBeanFactory beans) {
    return new EarlyRelease(transactions, beans);
  }

  @Bean
  @Role(ROLE_INFRASTRUCTURE)
  @ConditionalOnClass(
      name = "com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor")
  static DynamicDataSources distributedLockDynamicDataSources(ThreadTransactions transactions) {
    return new DynamicDataSources(transactions);
  }
}
