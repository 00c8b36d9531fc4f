package dev.distlock.internal.startup;

import dev.distlock.DistributedLock;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.startup.selfcall.SameLock;
import dev.distlock.internal.startup.selfcall.SelfCall;
import dev.distlock.internal.startup.selfcall.SelfCallSearch;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.util.CollectionUtils;
import org.springframework.util.ReflectionUtils;

/** Refuses locks that are valid in themselves, but fail in the bean or beside the other beans. */
record BeanRules(
    SameLock sameLock,
    DefaultKeyRule defaultKeys,
    ConfigurableListableBeanFactory beanFactory,
    Supplier<List<String>> allowedSelfCalls) {

  /** Checks a bean, given all the locked methods of its class. */
  void check(String bean, List<LockedMethod> locked, boolean subclassProxy) {
    Class<?> type = locked.get(0).targetClass();
    Set<String> lifecycle = lifecycleMethods(bean, type);
    Set<String> calledDirectly = new HashSet<>(lifecycle);
    for (LockedMethod each : locked) {
      if (each.method().getParameterCount() == 0 && lifecycle.contains(each.method().getName())) {
        throw each.invalid(
            bean,
            "Spring calls init and destroy methods on the bean itself, past its proxy",
            each.declaredOnType()
                ? "Move the annotation from the class to its other methods"
                : "Take the lock inside the method with DistributedLocks, or move the work to"
                    + " an @EventListener(ApplicationReadyEvent.class) method");
      }
      SuspendTransactionRule.check(bean, each, beanFactory);
      for (DistributedLock lock : each.annotations()) {
        if (lock.key().isEmpty()) {
          defaultKeys.check(bean, each);
        }
        calledDirectly.add(lock.fallback().strip());
      }
    }
    for (SelfCall call : new SelfCallSearch(locked, sameLock).run(calledDirectly, subclassProxy)) {
      if (!call.isAmong(allowedSelfCalls.get())) {
        throw call.mistake(bean);
      }
    }
  }

  private Set<String> lifecycleMethods(String bean, Class<?> type) {
    Set<String> names = new HashSet<>();
    ReflectionUtils.doWithMethods(
        type,
        method -> names.add(method.getName()),
        method -> ProxyRules.isLifecycleCallback(method, type));
    // A factory bean's definition names the callbacks of the factory, not of its product.
    if (beanFactory.containsBeanDefinition(bean)
        && beanFactory.isFactoryBean(bean) == FactoryBean.class.isAssignableFrom(type)
        && beanFactory.getMergedBeanDefinition(bean) instanceof RootBeanDefinition merged) {
      RootBeanDefinition definition = merged.cloneBeanDefinition();
      definition.setTargetType(type);
      definition.resolveDestroyMethodIfNecessary();
      CollectionUtils.mergeArrayIntoCollection(definition.getInitMethodNames(), names);
      if (!definition.isPrototype()) {
        CollectionUtils.mergeArrayIntoCollection(definition.getDestroyMethodNames(), names);
      }
    }
    return names;
  }
}
