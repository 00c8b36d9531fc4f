package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.SpringProxy;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;

/** Finds the lock that a method declares. Each is parsed once per method and target class. */
public final class Declarations {

  private static final String LOCK = "@dev.distlock.DistributedLock";
  private static final String COMPOSED = "@(" + LOCK + " *)";

  /**
   * Matches methods and classes annotated directly or through one composed annotation. It uses
   * {@code execution} alone, since Spring tests {@code @annotation} and {@code @within} again at
   * each call. {@link DeclarationCheck} refuses any declaration that it misses.
   */
  public static final String POINTCUT =
      ("execution(" + LOCK + " * *(..))")
          + (" || execution(" + COMPOSED + " * *(..))")
          + (" || execution(public * (" + LOCK + " *).*(..))")
          + (" || execution(public * (" + COMPOSED + " *).*(..))");

  private final Map<Class<?>, Map<Method, Optional<Declaration>>> parsed =
      new ConcurrentHashMap<>();
  private final Placeholders placeholders;
  private final Expressions expressions;

  /** Placeholders and {@code @bean} references are resolved in the given factory. */
  public Declarations(ConfigurableListableBeanFactory beanFactory) {
    this.placeholders = new Placeholders(beanFactory);
    this.expressions = new Expressions(beanFactory);
  }

  /**
   * Returns the lock of a method as called on a target class, or null if it has none.
   *
   * @throws InvalidDeclarationException if the declaration cannot work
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

  private Optional<Declaration> parse(Method method, Class<?> targetClass) {
    // Spring names a transaction after the class behind a target that is itself a proxy.
    Class<?> named =
        SpringProxy.class.isAssignableFrom(targetClass)
            ? ClassUtils.getUserClass(targetClass)
            : targetClass;
    String name = ClassUtils.getQualifiedMethodName(method, named);
    try {
      return LockedMethod.find(method, targetClass)
          .map(locked -> new Declaration(name, locked, placeholders, expressions));
    } catch (Mistake mistake) {
      throw new InvalidDeclarationException(method, targetClass, mistake);
    }
  }
}
