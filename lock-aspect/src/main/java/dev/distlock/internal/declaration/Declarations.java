package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.SpringProxy;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Finds the lock that a method declares. Each is parsed once per method and target class. */
public final class Declarations {

  private final Map<Class<?>, Map<Method, Optional<Declaration>>> parsed =
      new ConcurrentHashMap<>();
  private final Jobs jobs;
  private final DeclarationParser parser;
  private volatile Consumer<DeclarationMistake> beforeProxyingFails = mistake -> {};

  /** Placeholders and {@code @bean} references are resolved in the given factory. */
  public Declarations(ConfigurableListableBeanFactory beanFactory) {
    this(beanFactory, System::nanoTime);
  }

  /** Takes any monotonic clock, so that a test can supply one. */
  public Declarations(ConfigurableListableBeanFactory beanFactory, LongSupplier nanoTime) {
    this.jobs = new Jobs(beanFactory, nanoTime);
    this.parser = new DeclarationParser(beanFactory, jobs);
  }

  /**
   * Reads the schedules of a bean's {@code oncePerPeriod} methods. Call it once those have been
   * {@linkplain #find found}, and just before Spring schedules them.
   */
  public void beanCreated(Object bean) {
    jobs.beanCreated(bean);
  }

  /**
   * Returns the lock of a method as called on a target class, or null if it has none.
   *
   * @throws DeclarationMistake if the declaration cannot work
   */
  public @Nullable Declaration find(Method method, Class<?> targetClass) {
    Map<Method, Optional<Declaration>> ofClass = parsed.get(targetClass);
    Optional<Declaration> known = ofClass == null ? null : ofClass.get(method);
    if (known == null) {
      known = parse(method, targetClass);
      parsed.computeIfAbsent(targetClass, type -> new ConcurrentHashMap<>()).put(method, known);
    }
    return known.orElse(null);
  }

  /**
   * Has the action see a mistake that {@link #pointcut} is about to throw. Spring makes some
   * proxies before any other post-processor has seen the bean.
   */
  public void beforeProxyingFails(Consumer<DeclarationMistake> action) {
    beforeProxyingFails = action;
  }

  /** Matches every method that has a lock, and skips the classes that mention none. */
  public Pointcut pointcut() {
    StaticMethodMatcherPointcut locked =
        new StaticMethodMatcherPointcut() {
          @Override
          public boolean matches(Method method, Class<?> targetClass) {
            // Kotlin copies annotations to static helpers and final overloads.
            return (method.getModifiers() & (Modifier.STATIC | Modifier.FINAL)) == 0
                && LockScan.mayHaveLock(method.getName(), targetClass)
                && isLocked(method, targetClass);
          }
        };
    locked.setClassFilter(LockScan::mentionsLock);
    return locked;
  }

  private boolean isLocked(Method method, Class<?> targetClass) {
    try {
      return find(method, targetClass) != null;
    } catch (DeclarationMistake mistake) {
      beforeProxyingFails.accept(mistake);
      throw mistake;
    }
  }

  private Optional<Declaration> parse(Method method, Class<?> targetClass) {
    // Spring names a transaction after the class behind a target that is itself a proxy.
    Class<?> named =
        SpringProxy.class.isAssignableFrom(targetClass)
            ? ClassUtils.getUserClass(targetClass)
            : targetClass;
    String name = ClassUtils.getQualifiedMethodName(method, named);
    try {
      return LockedMethod.find(method, targetClass).map(locked -> parser.parse(name, locked));
    } catch (DeclarationMistake mistake) {
      throw mistake.on(method, targetClass);
    }
  }
}
