package dev.distlock.internal.startup;

import dev.distlock.DistributedLock;
import dev.distlock.internal.declaration.DeclarationMistake;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockScan;
import dev.distlock.internal.declaration.LockedMethod;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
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
  private final Class<?> aspectType;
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
    this.aspectType = aspectType;
    this.beanRules =
        new BeanRules(new SameLock(declarations, beanFactory), beanFactory, allowedSelfCalls);
  }

  /** Runs before proxying, which would fail on a final class without naming the lock. */
  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    checkType(beanName, bean.getClass(), true);
    return bean;
  }

  /** Checks a bean in a circular reference, whose proxy the next callback would not be given. */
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
        || !(LockScan.mentionsLock(targetClass) || LockScan.mentionsLock(bean.getClass()))) {
      return;
    }
    Advised proxy = lockingProxy(bean);
    if (proxy == null && MockDetector.isMock(bean)) {
      return;
    }
    // A repository has its annotations on the proxy's interfaces, not on the target.
    Class<?> annotated = LockScan.mentionsLock(targetClass) ? targetClass : bean.getClass();
    for (LockedMethod locked : checkType(name, annotated, !AopUtils.isJdkDynamicProxy(proxy))) {
      if (proxy == null) {
        throw unadvised(name, locked);
      }
      RetryRule.check(
          name, locked, Stream.of(proxy.getAdvisors()).takeWhile(each -> !isLockAdvisor(each)));
      if (AopUtils.isJdkDynamicProxy(proxy)
          && !locked.declaredOnType()
          && !exposes(proxy, locked)) {
        throw locked.invalid(
            name,
            "the bean has an interface-based proxy, and none of its interfaces has this method",
            "Declare the method in an interface, or set spring.aop.proxy-target-class=true");
      }
    }
  }

  /** Before a bean's proxy exists, callers assume a subclass proxy, for which less is refused. */
  private List<LockedMethod> checkType(String name, Class<?> beanClass, boolean subclassProxy) {
    if (!LockScan.mentionsLock(beanClass)) {
      return List.of();
    }
    List<LockedMethod> locked;
    try {
      locked = checked.computeIfAbsent(ClassUtils.getUserClass(beanClass), this::lockedMethods);
    } catch (DeclarationMistake invalid) {
      throw invalid.inBean(name);
    }
    // A lazy bean may be declared as an abstract type. Its real class may override these methods.
    if (!locked.isEmpty() && !Modifier.isAbstract(beanClass.getModifiers())) {
      beanRules.check(name, locked, subclassProxy);
    }
    return locked;
  }

  private List<LockedMethod> lockedMethods(Class<?> type) {
    List<LockedMethod> found = new ArrayList<>();
    for (Method method : LockScan.candidates(type)) {
      try {
        LockedMethod locked = LockedMethod.find(method, type).orElse(null);
        if (locked != null && ProxyRules.isIntercepted(locked)) {
          declarations.find(method, type);
          found.add(locked);
        }
      } catch (DeclarationMistake mistake) {
        throw mistake.on(method, type);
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

  private DeclarationMistake unadvised(String name, LockedMethod locked) {
    return aspectsAreOn()
        ? locked.invalid(
            name,
            "the bean has no locking proxy. Spring makes none for post-processors and the beans"
                + " they depend on, for aspects, or for objects registered ready-made",
            "Move the method to an ordinary bean, or have post-processors inject this one with"
                + " @Lazy or ObjectProvider")
        : locked.invalid(
            name,
            "Spring's support for aspects is switched off",
            "Remove spring.aop.auto=false, or add @EnableAspectJAutoProxy");
  }

  /** Returns the proxy with the lock's advice, which may be wrapped in others, or null. */
  private @Nullable Advised lockingProxy(@Nullable Object bean) {
    if (!(bean instanceof Advised proxy)) {
      return null;
    }
    return Arrays.stream(proxy.getAdvisors()).anyMatch(this::isLockAdvisor)
        ? proxy
        : lockingProxy(AopProxyUtils.getSingletonTarget(proxy));
  }

  private boolean isLockAdvisor(Advisor advisor) {
    return advisor.getAdvice() instanceof AbstractAspectJAdvice advice
        && advice.getAspectJAdviceMethod().getDeclaringClass().isAssignableFrom(aspectType);
  }
}
