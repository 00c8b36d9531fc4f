package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Narrows the search for locks cheaply, since most classes and methods have none. */
public final class LockScan {

  /** Stands for every method, where a type is annotated. */
  private static final String ANY = "*";

  /** The names of the annotated methods of a type and its supertypes. */
  private static final ClassValue<Set<String>> ANNOTATED =
      new ClassValue<>() {
        @Override
        protected Set<String> computeValue(Class<?> type) {
          return type.getName().startsWith("java.") ? Set.of() : scan(type);
        }
      };

  private LockScan() {}

  /** Returns whether the type, a supertype or any of their methods carries a lock annotation. */
  public static boolean mentionsLock(Class<?> type) {
    return !ANNOTATED.get(type).isEmpty();
  }

  /** Returns the methods of the type that may have a lock, among them all that do. */
  public static List<Method> candidates(Class<?> type) {
    return methodsOf(type, name -> mayHaveLock(name, type));
  }

  static boolean mayHaveLock(String methodName, Class<?> type) {
    Set<String> names = ANNOTATED.get(type);
    return names.contains(methodName) || names.contains(ANY);
  }

  /** Returns own and inherited methods of any visibility by name, less the overridden ones. */
  static List<Method> methodsOf(Class<?> type, Predicate<String> name) {
    return Stream.concat(
            Proxy.isProxyClass(type) ? Stream.empty() : Stream.of(type),
            ClassUtils.getAllInterfacesForClassAsSet(type).stream())
        .flatMap(owner -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(owner)))
        .filter(method -> name.test(method.getName()))
        .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
        .map(method -> LockedMethod.implementation(method, type))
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

  private static Set<String> scan(Class<?> type) {
    Set<String> names = new HashSet<>();
    Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
        .forEach(parent -> names.addAll(ANNOTATED.get(parent)));
    if (isAnnotated(type)) {
      names.add(ANY);
    }
    Stream.of(declaredMethods(type))
        .filter(LockScan::isAnnotated)
        .forEach(method -> names.add(method.getName()));
    return Set.copyOf(names);
  }

  private static Method[] declaredMethods(Class<?> type) {
    try {
      return ReflectionUtils.getDeclaredMethods(type);
    } catch (IllegalStateException missingDependency) {
      // A signature names a missing class. Spring cannot create such a bean, so it is never called.
      return new Method[0];
    }
  }

  private static boolean isAnnotated(AnnotatedElement element) {
    return element.getDeclaredAnnotations().length > 0
        && MergedAnnotations.from(element).isPresent(DistributedLock.class);
  }
}
