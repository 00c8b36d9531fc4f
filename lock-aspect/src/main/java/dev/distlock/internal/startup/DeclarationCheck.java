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
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactoryUtils;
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

  /** A bean that has passed is not checked again, however many instances it has. */
  private record Subject(String bean, Class<?> type, boolean subclassProxy) {}

  private final Declarations declarations;
  private final ConfigurableListableBeanFactory beanFactory;
  private final Class<?> aspectType;
  private final BeanRules beanRules;
  private final Map<Subject, List<LockedMethod>> checked = new ConcurrentHashMap<>();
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
    SameLock sameLock = new SameLock(declarations, beanFactory);
    this.beanRules = new BeanRules(sameLock, new DefaultKeyRule(), beanFactory, allowedSelfCalls);
  }

  /** Runs before proxying, which would fail on a final class without naming the lock. */
  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    if (LockScan.mentionsLock(bean.getClass()) && !MockDetector.isMock(bean)) {
      checkType(beanName, bean.getClass(), true);
    }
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
    // This list leaves out abstract definitions, and lazy beans whose class is missing.
    for (String listed : beanFactory.getBeanNamesForType(Object.class, true, false)) {
      String name = BeanFactoryUtils.transformedBeanName(listed);
      Object singleton = beanFactory.getSingleton(name);
      if (singleton != null) {
        checkInstance(name, singleton);
      }
      if (singleton == null || singleton instanceof FactoryBean) {
        Class<?> predicted = beanFactory.getType(name, false);
        checkType(name, predicted == null ? Object.class : predicted, true);
      }
    }
  }

  private void checkInstance(String name, Object bean) {
    Class<?> targetClass = AopProxyUtils.ultimateTargetClass(bean);
    // A repository has its annotations on the proxy's interfaces, not on the target.
    Class<?> annotated = LockScan.mentionsLock(targetClass) ? targetClass : bean.getClass();
    // A scoped proxy only forwards to another bean, which is checked in its own right.
    if (bean instanceof ScopedObject || !LockScan.mentionsLock(annotated)) {
      return;
    }
    Advised proxy = lockingProxy(bean);
    if (proxy == null && MockDetector.isMock(bean)) {
      return;
    }
    boolean interfaceProxy = AopUtils.isJdkDynamicProxy(proxy);
    for (LockedMethod locked : checkType(name, annotated, !interfaceProxy)) {
      if (proxy == null) {
        throw locked.invalid(
            name,
            "the bean has no locking proxy. Spring makes none for post-processors and the beans"
                + " they depend on, for aspects, or for objects registered ready-made",
            "Move the method to an ordinary bean, or have post-processors inject this one with"
                + " @Lazy or ObjectProvider");
      }
      RetryRule.check(
          name, locked, Stream.of(proxy.getAdvisors()).takeWhile(each -> !isLockAdvisor(each)));
      if (interfaceProxy && !locked.declaredOnType() && !exposes(proxy, locked)) {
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
    Subject subject = new Subject(name, beanClass, subclassProxy);
    List<LockedMethod> locked = checked.get(subject);
    // Not computeIfAbsent: the rules may create the properties bean, which comes through here.
    if (locked == null) {
      locked = lockedMethods(name, ClassUtils.getUserClass(beanClass));
      // A lazy bean may be declared as an abstract type. Its real class may override these methods.
      if (!locked.isEmpty() && !Modifier.isAbstract(beanClass.getModifiers())) {
        beanRules.check(name, locked, subclassProxy);
      }
      checked.put(subject, locked);
    }
    return locked;
  }

  private List<LockedMethod> lockedMethods(String name, Class<?> type) {
    List<LockedMethod> found = new ArrayList<>();
    for (Method method : LockScan.candidates(type)) {
      try {
        LockedMethod locked = LockedMethod.find(method, type).orElse(null);
        if (locked != null && ProxyRules.isIntercepted(locked, beanFactory)) {
          declarations.find(method, type);
          found.add(locked);
        }
      } catch (DeclarationMistake mistake) {
        throw mistake.on(method, type).inBean(name);
      }
    }
    return found;
  }

  private static boolean exposes(Advised proxy, LockedMethod locked) {
    return Arrays.stream(proxy.getProxiedInterfaces())
        .anyMatch(type -> LockedMethod.declares(type, locked.method(), locked.targetClass()));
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
