package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Narrows the search for locks cheaply, since most classes and methods have none. */
public final class LockScan {

  /** Stands for every method, where a type is annotated. */
  private static final String ANY = "*";

  private final Map<Class<?>, Set<String>> annotatedNames = new ConcurrentHashMap<>();
  private final Map<Class<?>, Boolean> annotationTypes = new ConcurrentHashMap<>();

  /** Returns whether the type, a supertype or any of their methods carries a lock annotation. */
  public boolean mentionsLock(Class<?> type) {
    return !annotatedNames(type).isEmpty();
  }

  /** Returns the methods of the type that may have a lock, among them all that do. */
  public List<Method> candidates(Class<?> type) {
    return methodsOf(type, name -> mayHaveLock(name, type));
  }

  boolean mayHaveLock(String methodName, Class<?> type) {
    Set<String> names = annotatedNames(type);
    return names.contains(methodName) || names.contains(ANY);
  }

  /** Returns own and inherited methods of any visibility by name, less the overridden ones. */
  static List<Method> methodsOf(Class<?> type, Predicate<String> name) {
    boolean generated = Proxy.isProxyClass(type);
    return Stream.concat(
            generated ? Stream.empty() : Stream.of(type),
            ClassUtils.getAllInterfacesForClassAsSet(type).stream().flatMap(LockScan::withParents))
        .flatMap(owner -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(owner)))
        .filter(method -> name.test(method.getName()))
        .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
        .map(method -> generated ? method : AopUtils.getMostSpecificMethod(method, type))
        .distinct()
        .sorted(Comparator.comparing(Method::getName))
        .toList();
  }

  /**
   * Returns a method's name as it was written. Kotlin appends a hash if the method takes a value
   * class, and the module's name if it is internal.
   */
  public static String sourceName(String compiled) {
    return compiled.replaceFirst("^([^$]+?)(-[\\w-]{7})?(\\$[^$]+)?$", "$1");
  }

  private static Stream<Class<?>> withParents(Class<?> type) {
    return Stream.concat(
        Stream.of(type), Arrays.stream(type.getInterfaces()).flatMap(LockScan::withParents));
  }

  private Set<String> annotatedNames(@Nullable Class<?> type) {
    if (type == null || type.getName().startsWith("java.")) {
      return Set.of();
    }
    Set<String> known = annotatedNames.get(type);
    if (known == null) {
      known = scan(type);
      annotatedNames.put(type, known);
    }
    return known;
  }

  private Set<String> scan(Class<?> type) {
    Set<String> names = new HashSet<>(annotatedNames(type.getSuperclass()));
    for (Class<?> implemented : type.getInterfaces()) {
      names.addAll(annotatedNames(implemented));
    }
    if (isAnnotated(type)) {
      names.add(ANY);
    }
    for (Method method : declaredMethods(type)) {
      if (isAnnotated(method)) {
        names.add(method.getName());
      }
    }
    return names.isEmpty() ? Set.of() : names;
  }

  private static Method[] declaredMethods(Class<?> type) {
    try {
      return ReflectionUtils.getDeclaredMethods(type);
    } catch (IllegalStateException missingDependency) {
      // Spring cannot create such a bean either, so it is a lazy one that nobody uses.
      return new Method[0];
    }
  }

  private boolean isAnnotated(AnnotatedElement element) {
    for (Annotation annotation : element.getDeclaredAnnotations()) {
      if (annotationTypes.computeIfAbsent(annotation.annotationType(), LockScan::isLock)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isLock(Class<?> annotationType) {
    return annotationType == DistributedLock.class
        || MergedAnnotations.from(annotationType).isPresent(DistributedLock.class)
        || repeatsLock(annotationType);
  }

  /** The compiler puts repeated annotations, a user's own too, into an array in a container. */
  private static boolean repeatsLock(Class<?> container) {
    Method value = ClassUtils.getMethodIfAvailable(container, "value");
    Class<?> element = value == null ? null : value.getReturnType().getComponentType();
    return element != null && element.isAnnotation() && isLock(element);
  }
}
