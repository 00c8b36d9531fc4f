package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Tells quickly which classes mention a lock at all, since most beans of an application do not. */
final class LockScan {

  private final Map<Class<?>, Boolean> types = new ConcurrentHashMap<>();
  private final Map<Class<?>, Boolean> annotationTypes = new ConcurrentHashMap<>();

  /** Returns whether the type, a supertype or any of their methods carries a lock annotation. */
  boolean mentionsLock(@Nullable Class<?> type) {
    if (type == null || type.getName().startsWith("java.")) {
      return false;
    }
    Boolean known = types.get(type);
    if (known == null) {
      known = scan(type);
      types.put(type, known);
    }
    return known;
  }

  /** Returns the type's own and inherited methods of any visibility, less the overridden ones. */
  static List<Method> methodsOf(Class<?> type) {
    boolean generated = Proxy.isProxyClass(type);
    return Stream.concat(
            generated ? Stream.empty() : Stream.of(type),
            ClassUtils.getAllInterfacesForClassAsSet(type).stream().flatMap(LockScan::withParents))
        .flatMap(owner -> Arrays.stream(ReflectionUtils.getAllDeclaredMethods(owner)))
        .filter(ReflectionUtils.USER_DECLARED_METHODS::matches)
        .map(method -> generated ? method : AopUtils.getMostSpecificMethod(method, type))
        .distinct()
        .sorted(Comparator.comparing(Method::getName))
        .toList();
  }

  private static Stream<Class<?>> withParents(Class<?> type) {
    return Stream.concat(
        Stream.of(type), Arrays.stream(type.getInterfaces()).flatMap(LockScan::withParents));
  }

  private boolean scan(Class<?> type) {
    if (isAnnotated(type) || mentionsLock(type.getSuperclass())) {
      return true;
    }
    for (Class<?> implemented : type.getInterfaces()) {
      if (mentionsLock(implemented)) {
        return true;
      }
    }
    for (Method method : declaredMethods(type)) {
      if (isAnnotated(method)) {
        return true;
      }
    }
    return false;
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
        || MergedAnnotations.from(annotationType).isPresent(DistributedLock.class);
  }
}
