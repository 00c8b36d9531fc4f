package dev.distlock.internal.startup;

import dev.distlock.DistributedLock;
import dev.distlock.internal.Text;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.startup.selfcall.SameLock;
import dev.distlock.internal.startup.selfcall.SelfCall;
import dev.distlock.internal.startup.selfcall.SelfCallSearch;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.util.ReflectionUtils;

/** Refuses locks that are valid in themselves, but fail in the bean or beside the other beans. */
final class BeanRules {

  private final SameLock sameLock;
  private final ConfigurableListableBeanFactory beanFactory;
  private final Supplier<List<String>> allowedSelfCalls;
  private final Set<List<?>> passed = ConcurrentHashMap.newKeySet();
  private final Map<String, KeyUser> defaultKeys = new ConcurrentHashMap<>();

  private record KeyUser(String bean, Class<?> type) {}

  BeanRules(
      SameLock sameLock,
      ConfigurableListableBeanFactory beanFactory,
      Supplier<List<String>> allowedSelfCalls) {
    this.sameLock = sameLock;
    this.beanFactory = beanFactory;
    this.allowedSelfCalls = allowedSelfCalls;
  }

  /** Checks a bean, given all the locked methods of its class. */
  void check(String bean, List<LockedMethod> locked, boolean subclassProxy) {
    Class<?> type = locked.get(0).targetClass();
    List<?> subject = List.of(bean, type, subclassProxy);
    if (passed.contains(subject)) {
      return;
    }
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
          checkDefaultKey(bean, each);
        }
        calledDirectly.add(lock.fallback().strip());
      }
    }
    for (SelfCall call : new SelfCallSearch(locked, sameLock).run(calledDirectly, subclassProxy)) {
      if (!call.isAmong(allowedSelfCalls.get())) {
        throw call.mistake(bean);
      }
    }
    passed.add(subject);
  }

  private void checkDefaultKey(String bean, LockedMethod locked) {
    // A scoped bean and its proxy are one bean under two names.
    String name =
        ScopedProxyUtils.isScopedTarget(bean) ? ScopedProxyUtils.getOriginalBeanName(bean) : bean;
    String key = locked.defaultKey();
    KeyUser first = defaultKeys.putIfAbsent(key, new KeyUser(name, locked.targetClass()));
    if (first != null && first.type() != locked.targetClass() && !first.bean().equals(name)) {
      throw locked.invalid(
          bean,
          "it has no key, and its default key is also that of bean %s, a %s"
              .formatted(Text.quote(first.bean()), first.type().getName()),
          ("For a lock per class, write key = \"targetClass.name + '.%s'\"."
                  + " To share one lock, write key = \"'%s'\"")
              .formatted(locked.method().getName(), key));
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
      Stream.ofNullable(definition.getInitMethodNames()).flatMap(Stream::of).forEach(names::add);
      if (!definition.isPrototype()) {
        Stream.ofNullable(definition.getDestroyMethodNames())
            .flatMap(Stream::of)
            .forEach(names::add);
      }
    }
    return names;
  }
}
