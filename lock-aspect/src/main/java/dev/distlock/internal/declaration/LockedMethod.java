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
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;

/**
 * A method and the annotations that govern it: the nearest on the method or on one it overrides, or
 * else the nearest on its class.
 *
 * @param method the implementation that runs
 * @param targetClass the bean's class, without any generated subclass
 * @param annotations in the order written
 * @param source the method or type that carries them
 */
public record LockedMethod(
    Method method,
    Class<?> targetClass,
    List<DistributedLock> annotations,
    AnnotatedElement source) {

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
    List<LockedMethod> nearest =
        nearest(found).stream().map(locks -> of(method, targetClass, locks)).toList();
    if (nearest.stream().map(LockedMethod::annotations).distinct().count() > 1) {
      throw new DeclarationMistake(
          "it has conflicting locks, from " + nearest.stream().map(LockedMethod::source).toList(),
          "Keep one, or write the locks that you want on the bean's own method or class");
    }
    return nearest.stream().findFirst();
  }

  private static LockedMethod of(
      Method method, Class<?> targetClass, List<MergedAnnotation<DistributedLock>> locks) {
    List<DistributedLock> merged =
        locks.stream().map(ComposedAnnotations::merge).distinct().toList();
    return new LockedMethod(method, targetClass, merged, source(locks.get(0)));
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
    return MethodVariables.of(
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

  static Method implementation(Method method, Class<?> targetClass) {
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

  /** Returns the locks of each type that no subtype's locks replace, in the order written. */
  private static Collection<List<MergedAnnotation<DistributedLock>>> nearest(
      List<MergedAnnotation<DistributedLock>> found) {
    return found.stream()
        .filter(lock -> found.stream().noneMatch(other -> overrides(other, lock)))
        .sorted(Comparator.comparing(LockedMethod::position, Arrays::compare))
        .collect(
            Collectors.groupingBy(LockedMethod::owner, LinkedHashMap::new, Collectors.toList()))
        .values();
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
