package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.expression.MethodVariables;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.ResolvableType;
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

  /** The modifiers that keep a subclass proxy from intercepting a method. */
  public static final int NOT_OVERRIDABLE = Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL;

  /**
   * Returns the method with its locks, or nothing if it has none.
   *
   * @throws DeclarationMistake if it inherits different locks from types of which neither is nearer
   */
  public static Optional<LockedMethod> find(Method called, Class<?> beanClass) {
    return AnnotationSearch.find(called, ClassUtils.getUserClass(beanClass));
  }

  /** Returns whether the annotation is on a class or interface, not on a method. */
  public boolean declaredOnType() {
    return source instanceof Class;
  }

  /** Returns the key of an annotation that names none. */
  public String defaultKey() {
    return ClassUtils.getQualifiedMethodName(method);
  }

  /** Returns a mistake that names this method and its bean. */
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

  /**
   * Returns the method that runs. A JDK proxy has none of its own, so there it is the given one.
   */
  static Method implementation(Method method, Class<?> targetClass) {
    return Proxy.isProxyClass(targetClass)
        ? method
        : AopUtils.getMostSpecificMethod(method, targetClass);
  }

  /** Returns whether the method implements one of the interface's. */
  public static boolean declares(Class<?> anInterface, Method method, Class<?> targetClass) {
    return Arrays.stream(anInterface.getMethods())
        .anyMatch(declared -> implementation(declared, targetClass).equals(method));
  }
}
