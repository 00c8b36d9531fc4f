package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.expression.DeclarationMistake;
import dev.distlock.internal.expression.MethodVariables;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/**
 * A method and the annotation that governs it: the nearest on the method or on one it overrides, or
 * else the nearest on its class.
 *
 * @param method the implementation that runs
 * @param targetClass the bean's class, without any generated subclass
 * @param source the method or type that carries the annotation
 */
record LockedMethod(
    Method method, Class<?> targetClass, DistributedLock annotation, AnnotatedElement source) {

  static Optional<LockedMethod> find(Method called, Class<?> beanClass) {
    Class<?> targetClass = ClassUtils.getUserClass(beanClass);
    Method method = implementation(called, targetClass);
    // The called method counts too: a repository's interface is no supertype of its target.
    List<MergedAnnotation<DistributedLock>> found = annotationsOn(method, called).toList();
    if (found.isEmpty() && takesLockOfClass(method)) {
      found =
          annotationsOn(targetClass, called.getDeclaringClass())
              .filter(annotation -> covers(owner(annotation), method, targetClass))
              .toList();
    }
    Optional<MergedAnnotation<DistributedLock>> nearest = nearest(found);
    nearest.ifPresent(ComposedAnnotations::check);
    return nearest.map(
        lock -> new LockedMethod(method, targetClass, lock.synthesize(), source(lock)));
  }

  /** Returns whether the annotation is on a class or interface, not on a method. */
  boolean declaredOnType() {
    return source instanceof Class;
  }

  String defaultKey() {
    return ClassUtils.getQualifiedMethodName(method);
  }

  InvalidDeclarationException invalid(String bean, DeclarationMistake mistake) {
    return new InvalidDeclarationException(method, targetClass, mistake).inBean(bean);
  }

  MethodVariables variables() {
    return new MethodVariables(
        method, targetClass, source instanceof Method annotated ? annotated : method);
  }

  ResolvableType returnType() {
    return ResolvableType.forMethodReturnType(method, targetClass);
  }

  private static Method implementation(Method method, Class<?> targetClass) {
    return Proxy.isProxyClass(targetClass)
        ? method
        : AopUtils.getMostSpecificMethod(method, targetClass);
  }

  private static boolean takesLockOfClass(Method method) {
    return Modifier.isPublic(method.getModifiers())
        && !Modifier.isStatic(method.getModifiers())
        && !method.isSynthetic()
        && !ClassUtils.hasMethod(Object.class, method.getName(), method.getParameterTypes());
  }

  /** An annotated interface speaks for its own methods only. */
  private static boolean covers(Class<?> annotated, Method method, Class<?> targetClass) {
    return !annotated.isInterface() || declares(annotated, method, targetClass);
  }

  /** Returns whether the method implements one of the interface's. */
  static boolean declares(Class<?> anInterface, Method method, Class<?> targetClass) {
    return Arrays.stream(anInterface.getMethods())
        .anyMatch(declared -> implementation(declared, targetClass).equals(method));
  }

  private static Stream<MergedAnnotation<DistributedLock>> annotationsOn(
      AnnotatedElement... elements) {
    return Arrays.stream(elements)
        .distinct()
        .map(element -> MergedAnnotations.from(element, SearchStrategy.TYPE_HIERARCHY))
        .flatMap(annotations -> annotations.stream(DistributedLock.class));
  }

  private static Optional<MergedAnnotation<DistributedLock>> nearest(
      List<MergedAnnotation<DistributedLock>> found) {
    List<MergedAnnotation<DistributedLock>> nearest =
        found.stream()
            .filter(lock -> found.stream().noneMatch(other -> overrides(other, lock)))
            .toList();
    if (nearest.stream().map(MergedAnnotation::synthesize).distinct().count() > 1) {
      throw new DeclarationMistake(
          nearest.stream()
              .map(
                  lock ->
                      "@"
                          + lock.getRoot().getType().getSimpleName()
                          + " in "
                          + owner(lock).getName())
              .distinct()
              .collect(Collectors.joining(" and ", "it has conflicting locks, from ", "")),
          "Keep one. To take several keys, list them in one annotation: key = \"{'a', 'b'}\"");
    }
    return nearest.stream().findFirst();
  }

  private static boolean overrides(MergedAnnotation<?> one, MergedAnnotation<?> other) {
    return owner(one) != owner(other) && owner(other).isAssignableFrom(owner(one));
  }

  private static Class<?> owner(MergedAnnotation<?> annotation) {
    AnnotatedElement source = source(annotation);
    return source instanceof Method method ? method.getDeclaringClass() : (Class<?>) source;
  }

  private static AnnotatedElement source(MergedAnnotation<?> annotation) {
    return (AnnotatedElement) Objects.requireNonNull(annotation.getSource());
  }
}
