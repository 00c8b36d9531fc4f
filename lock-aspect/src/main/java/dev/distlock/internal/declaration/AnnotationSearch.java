package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import java.lang.annotation.Annotation;
import java.lang.annotation.Repeatable;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/** Finds the annotations that govern a method, among those of the methods and types above it. */
final class AnnotationSearch {

  private AnnotationSearch() {}

  static Optional<LockedMethod> find(Method called, Class<?> targetClass) {
    Method method = LockedMethod.implementation(called, targetClass);
    // Search the called method too: the target of a Spring Data repository does not implement the
    // annotated interface.
    List<MergedAnnotation<DistributedLock>> found = annotationsOn(method, called).toList();
    if (found.isEmpty() && takesLockOfClass(method)) {
      found =
          annotationsOn(targetClass, called.getDeclaringClass())
              .filter(annotation -> covers(declaringType(annotation), method, targetClass))
              .toList();
    }
    Collection<List<MergedAnnotation<DistributedLock>>> nearest = nearest(found);
    if (nearest.stream().map(AnnotationSearch::merged).distinct().count() > 1) {
      throw conflict(nearest);
    }
    return nearest.stream()
        .findFirst()
        .map(locks -> new LockedMethod(method, targetClass, merged(locks), source(locks.get(0))));
  }

  private static List<DistributedLock> merged(List<MergedAnnotation<DistributedLock>> locks) {
    return locks.stream().map(ComposedAnnotations::merge).distinct().toList();
  }

  private static DeclarationMistake conflict(
      Collection<List<MergedAnnotation<DistributedLock>>> locksByType) {
    return new DeclarationMistake(
        locksByType.stream()
            .flatMap(List::stream)
            .map(AnnotationSearch::describe)
            .distinct()
            .collect(Collectors.joining(" and ", "it has conflicting locks, from ", "")),
        "Keep one, or write the locks that you want on the bean's own method or class");
  }

  private static String describe(MergedAnnotation<?> lock) {
    Class<?> written = lock.getRoot().getType();
    return "@" + written.getSimpleName() + " in " + declaringType(lock).getName();
  }

  private static boolean takesLockOfClass(Method method) {
    return Modifier.isPublic(method.getModifiers())
        && !Modifier.isStatic(method.getModifiers())
        && !method.isSynthetic()
        && !ClassUtils.hasMethod(Object.class, method.getName(), method.getParameterTypes());
  }

  /** A lock on an interface covers only the methods that the interface has. */
  private static boolean covers(Class<?> annotated, Method method, Class<?> targetClass) {
    return !annotated.isInterface() || LockedMethod.declares(annotated, method, targetClass);
  }

  private static Stream<MergedAnnotation<DistributedLock>> annotationsOn(
      AnnotatedElement... elements) {
    return Arrays.stream(elements)
        .distinct()
        .map(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY))
        .flatMap(annotations -> annotations.stream(DistributedLock.class));
  }

  /** Returns the locks of each type that no subtype's locks replace, in the order written. */
  private static Collection<List<MergedAnnotation<DistributedLock>>> nearest(
      List<MergedAnnotation<DistributedLock>> found) {
    return found.stream()
        .filter(lock -> found.stream().noneMatch(other -> overrides(other, lock)))
        .sorted(Comparator.comparing(AnnotationSearch::position, Arrays::compare))
        .collect(
            Collectors.groupingBy(
                AnnotationSearch::declaringType, LinkedHashMap::new, Collectors.toList()))
        .values();
  }

  /**
   * Returns where the lock is written: its index on the method or type, and then in each composed
   * annotation on the way to it. Spring lists direct annotations first, whatever the order written.
   */
  private static int[] position(MergedAnnotation<?> lock) {
    List<Class<? extends Annotation>> path = lock.getMetaTypes();
    return IntStream.range(0, path.size())
        .map(i -> indexOn(i == 0 ? source(lock) : path.get(i - 1), path.get(i)))
        .toArray();
  }

  /** A repeated annotation is written in the place of its container. */
  private static int indexOn(AnnotatedElement element, Class<? extends Annotation> type) {
    List<?> written =
        Stream.of(element.getDeclaredAnnotations()).map(Annotation::annotationType).toList();
    Repeatable repeated = type.getAnnotation(Repeatable.class);
    return written.indexOf(repeated == null || written.contains(type) ? type : repeated.value());
  }

  private static boolean overrides(MergedAnnotation<?> one, MergedAnnotation<?> other) {
    return declaringType(one) != declaringType(other)
        && declaringType(other).isAssignableFrom(declaringType(one));
  }

  private static Class<?> declaringType(MergedAnnotation<?> annotation) {
    AnnotatedElement source = source(annotation);
    return source instanceof Method method ? method.getDeclaringClass() : (Class<?>) source;
  }

  private static AnnotatedElement source(MergedAnnotation<?> annotation) {
    return (AnnotatedElement) Objects.requireNonNull(annotation.getSource());
  }
}
