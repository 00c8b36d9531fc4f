package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.expression.MethodVariables;
import java.lang.annotation.Annotation;
import java.lang.annotation.Repeatable;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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
 * @param next the same method with the annotation that is written after this one
 */
public record LockedMethod(
    Method method,
    Class<?> targetClass,
    DistributedLock annotation,
    AnnotatedElement source,
    @Nullable LockedMethod next) {

  public static final int NOT_OVERRIDABLE = Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL;

  public static Optional<LockedMethod> find(Method called, Class<?> beanClass) {
    Class<?> targetClass = ClassUtils.getUserClass(beanClass);
    Method method = implementation(called, targetClass);
    // Search the called method too: the target of a Spring Data repository does not implement the
    // annotated interface.
    List<MergedAnnotation<DistributedLock>> found = annotationsOn(method, called).toList();
    if (found.isEmpty() && takesLockOfClass(method)) {
      found =
          annotationsOn(targetClass, called.getDeclaringClass())
              .filter(annotation -> covers(owner(annotation), method, targetClass))
              .toList();
    }
    List<MergedAnnotation<DistributedLock>> nearest = nearest(found);
    LockedMethod first = null;
    for (int i = nearest.size() - 1; i >= 0; i--) {
      MergedAnnotation<DistributedLock> lock = nearest.get(i);
      ComposedAnnotations.check(lock);
      first = new LockedMethod(method, targetClass, lock.synthesize(), source(lock), first);
    }
    return Optional.ofNullable(first);
  }

  /** Returns this annotation and those written after it. */
  public List<DistributedLock> annotations() {
    return Stream.iterate(this, Objects::nonNull, LockedMethod::next)
        .map(LockedMethod::annotation)
        .toList();
  }

  /** Returns whether the annotation is on a class or interface, not on a method. */
  public boolean declaredOnType() {
    return source instanceof Class;
  }

  public String defaultKey() {
    return ClassUtils.getQualifiedMethodName(method);
  }

  public DeclarationMistake invalid(String bean, String problem, String fix) {
    return new DeclarationMistake(problem, fix).on(method, targetClass).inBean(bean);
  }

  MethodVariables variables() {
    return new MethodVariables(
        method, targetClass, source instanceof Method annotated ? annotated : method);
  }

  ResolvableType returnType() {
    return ResolvableType.forMethodReturnType(method, targetClass);
  }

  /**
   * Returns whether a subclass in the package and class loader of the type overrides the method.
   */
  public static boolean canOverride(Class<?> type, Method method) {
    int modifiers = method.getModifiers();
    if ((modifiers & NOT_OVERRIDABLE) != 0) {
      return false;
    }
    return (modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
        || method.getDeclaringClass().getPackage().equals(type.getPackage());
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

  /** A lock on an interface covers only the methods that the interface has. */
  private static boolean covers(Class<?> annotated, Method method, Class<?> targetClass) {
    return !annotated.isInterface() || declares(annotated, method, targetClass);
  }

  /** Returns whether the method implements one of the interface's. */
  public static boolean declares(Class<?> anInterface, Method method, Class<?> targetClass) {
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

  /** Returns the locks of the nearest method or type that has any, in the order written. */
  private static List<MergedAnnotation<DistributedLock>> nearest(
      List<MergedAnnotation<DistributedLock>> found) {
    List<MergedAnnotation<DistributedLock>> nearest =
        found.stream()
            .filter(lock -> found.stream().noneMatch(other -> overrides(other, lock)))
            .sorted(Comparator.comparing(LockedMethod::position, Arrays::compare))
            .toList();
    Map<Class<?>, Map<DistributedLock, MergedAnnotation<DistributedLock>>> byOwner =
        new LinkedHashMap<>();
    for (MergedAnnotation<DistributedLock> lock : nearest) {
      byOwner
          .computeIfAbsent(owner(lock), type -> new LinkedHashMap<>())
          .putIfAbsent(lock.synthesize(), lock);
    }
    if (byOwner.values().stream().map(locks -> List.copyOf(locks.keySet())).distinct().count()
        > 1) {
      throw new DeclarationMistake(
          nearest.stream()
              .map(LockedMethod::describe)
              .distinct()
              .collect(Collectors.joining(" and ", "it has conflicting locks, from ", "")),
          "Keep one, or write the locks that you want on the bean's own method or class");
    }
    return byOwner.values().stream().limit(1).flatMap(locks -> locks.values().stream()).toList();
  }

  /**
   * Returns where the lock is written: on its source, and then in each annotation that leads to it.
   */
  private static int[] position(MergedAnnotation<?> lock) {
    List<Class<? extends Annotation>> path = lock.getMetaTypes();
    return IntStream.range(0, path.size())
        .map(i -> indexOn(i == 0 ? source(lock) : path.get(i - 1), path.get(i)))
        .toArray();
  }

  private static int indexOn(AnnotatedElement element, Class<? extends Annotation> type) {
    List<?> written =
        Stream.of(element.getDeclaredAnnotations()).map(Annotation::annotationType).toList();
    Repeatable repeated = type.getAnnotation(Repeatable.class);
    return written.indexOf(repeated == null || written.contains(type) ? type : repeated.value());
  }

  private static String describe(MergedAnnotation<?> lock) {
    return "@" + lock.getRoot().getType().getSimpleName() + " in " + owner(lock).getName();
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
