package dev.distlock.internal.startup;

import dev.distlock.DistributedLock;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.InvalidDeclarationException;
import dev.distlock.internal.declaration.LockScan;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.expression.DeclarationMistake;
import dev.distlock.internal.startup.selfcall.BeanCode;
import dev.distlock.internal.startup.selfcall.SameLock;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AbstractAdvisorAutoProxyCreator;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.CannotLoadBeanClassException;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.util.ClassUtils;

/**
 * Stops start-up at a {@link DistributedLock} that is invalid or would be ignored.
 *
 * <p>Each bean is checked as it is created, so that no other bean can call it unlocked. A last pass
 * covers beans created before this one, and the types of those that do not exist yet. This
 * post-processor is not ordered, which puts it after the one that creates the proxies.
 */
public final class DeclarationCheck
    implements SmartInstantiationAwareBeanPostProcessor, SmartInitializingSingleton {

  private final Declarations declarations;
  private final ConfigurableListableBeanFactory beanFactory;
  private final LockingProxies proxies;
  private final LockScan scan;
  private final BeanRules beanRules;
  private final Map<Class<?>, List<LockedMethod>> checked = new ConcurrentHashMap<>();
  private final Set<String> exposedEarly = ConcurrentHashMap.newKeySet();

  /**
   * Checks the factory's beans, and that the advice of {@code aspectType} applies to them.
   *
   * @param allowedSelfCalls the methods, by class and name, that may call a locked one through
   *     {@code this}
   */
  public DeclarationCheck(
      Declarations declarations,
      ConfigurableListableBeanFactory beanFactory,
      Class<?> aspectType,
      Supplier<List<String>> allowedSelfCalls) {
    this.declarations = declarations;
    this.beanFactory = beanFactory;
    this.proxies = new LockingProxies(aspectType);
    this.scan = declarations.scan;
    this.beanRules = new BeanRules(new SameLock(declarations), beanFactory, allowedSelfCalls);
  }

  /** Runs before proxying, which would fail on a final class without naming the lock. */
  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    checkType(beanName, bean.getClass(), true);
    return bean;
  }

  /** In a circular reference the proxy is seen here, and only its target after initialization. */
  @Override
  public Object getEarlyBeanReference(Object bean, String beanName) {
    checkInstance(beanName, bean);
    exposedEarly.add(beanName);
    return bean;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    if (!exposedEarly.remove(beanName)) {
      checkInstance(beanName, bean);
    }
    return bean;
  }

  @Override
  public void afterSingletonsInstantiated() {
    for (String name : beanFactory.getSingletonNames()) {
      Object singleton = beanFactory.getSingleton(name);
      if (singleton != null) {
        checkInstance(name, singleton);
      }
    }
    for (String name : beanFactory.getBeanDefinitionNames()) {
      Object singleton = beanFactory.getSingleton(name);
      if (singleton == null || singleton instanceof FactoryBean) {
        checkFutureBean(name);
      }
    }
  }

  private void checkFutureBean(String name) {
    Class<?> type = beanFactory.getBeanDefinition(name).isAbstract() ? null : predictType(name);
    List<LockedMethod> locked = type == null ? List.of() : checkType(name, type, true);
    if (!locked.isEmpty() && !aspectsAreOn()) {
      throw unadvised(name, locked.get(0));
    }
  }

  private @Nullable Class<?> predictType(String name) {
    try {
      return beanFactory.getType(name, false);
    } catch (CannotLoadBeanClassException unusedLazyBean) {
      return null;
    }
  }

  private void checkInstance(String name, Object bean) {
    Class<?> targetClass = AopProxyUtils.ultimateTargetClass(bean);
    // A scoped proxy only forwards to another bean, which is checked in its own right.
    if (bean instanceof ScopedObject
        || !(scan.mentionsLock(targetClass) || scan.mentionsLock(bean.getClass()))) {
      return;
    }
    Advised proxy = proxies.locking(bean);
    if (proxy == null && MockDetector.isMock(bean)) {
      return;
    }
    // A repository has its annotations on the proxy's interfaces, not on the target.
    Class<?> annotated = scan.mentionsLock(targetClass) ? targetClass : bean.getClass();
    for (LockedMethod locked : checkType(name, annotated, !AopUtils.isJdkDynamicProxy(proxy))) {
      if (proxy == null) {
        throw unadvised(name, locked);
      }
      RetryRule.check(name, locked, proxies.outsideLock(proxy));
      if (AopUtils.isJdkDynamicProxy(proxy)
          && !locked.declaredOnType()
          && !exposes(proxy, locked)) {
        throw invalid(
            name,
            locked,
            "the bean has an interface-based proxy, and none of its interfaces has this method",
            "Declare the method in an interface, or set spring.aop.proxy-target-class=true");
      }
    }
  }

  /** Until a bean's proxy exists it is taken for a subclass, the kind that intercepts more. */
  private List<LockedMethod> checkType(String name, Class<?> beanClass, boolean subclassProxy) {
    if (!scan.mentionsLock(beanClass)) {
      return List.of();
    }
    List<LockedMethod> locked;
    try {
      locked = checked.computeIfAbsent(ClassUtils.getUserClass(beanClass), this::lockedMethods);
    } catch (InvalidDeclarationException invalid) {
      throw invalid.inBean(name);
    }
    // An abstract type is only what a future bean is declared as: its methods may be overridden.
    if (!locked.isEmpty() && !Modifier.isAbstract(beanClass.getModifiers())) {
      beanRules.check(name, locked, subclassProxy);
    }
    return locked;
  }

  private List<LockedMethod> lockedMethods(Class<?> type) {
    List<LockedMethod> found = new ArrayList<>();
    for (Method method : scan.candidates(type)) {
      try {
        LockedMethod locked = LockedMethod.find(method, type).orElse(null);
        // The overload is final, so it runs on the proxy, and its call of the full function is
        // locked.
        if (locked != null
            && !(Modifier.isFinal(method.getModifiers())
                && new BeanCode(type).isKotlinOverload(method))) {
          ProxyRules.check(locked);
          declarations.find(method, type);
          found.add(locked);
        }
      } catch (DeclarationMistake mistake) {
        throw new InvalidDeclarationException(method, type, mistake);
      }
    }
    return found;
  }

  private static boolean exposes(Advised proxy, LockedMethod locked) {
    return Arrays.stream(proxy.getProxiedInterfaces())
        .anyMatch(type -> LockedMethod.declares(type, locked.method(), locked.targetClass()));
  }

  private boolean aspectsAreOn() {
    return beanFactory.getBeanNamesForType(AbstractAdvisorAutoProxyCreator.class, true, false)
            .length
        > 0;
  }

  private InvalidDeclarationException unadvised(String name, LockedMethod locked) {
    return aspectsAreOn()
        ? invalid(
            name,
            locked,
            "the bean has no locking proxy. Spring makes none for post-processors and the beans"
                + " they depend on, for aspects, or for objects registered ready-made",
            "Move the method to an ordinary bean, or have post-processors inject this one with"
                + " @Lazy or ObjectProvider")
        : invalid(
            name,
            locked,
            "Spring's support for aspects is switched off",
            "Remove spring.aop.auto=false, or add @EnableAspectJAutoProxy");
  }

  private static InvalidDeclarationException invalid(
      String name, LockedMethod locked, String problem, String fix) {
    return locked.invalid(name, new DeclarationMistake(problem, fix));
  }
}
