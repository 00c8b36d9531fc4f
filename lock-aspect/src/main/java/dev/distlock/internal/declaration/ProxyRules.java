package dev.distlock.internal.declaration;

import dev.distlock.internal.expression.DeclarationMistake;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.annotation.MergedAnnotations;

/** Refuses a locked method whose calls the aspect would never see. */
final class ProxyRules {

  private static final int NOT_OVERRIDABLE = Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL;

  private ProxyRules() {}

  static void check(LockedMethod locked) {
    Class<?> type = locked.targetClass();
    checkModifiers(locked.method(), type);
    if (Modifier.isFinal(type.getModifiers()) && !Proxy.isProxyClass(type)) {
      throw new DeclarationMistake(
          "its class is final, so Spring cannot proxy it",
          "Make it an ordinary class that is not final (in Kotlin, open)");
    }
  }

  /**
   * Returns whether a subclass in the package and class loader of the type overrides the method.
   */
  static boolean canOverride(Class<?> type, Method method) {
    int modifiers = method.getModifiers();
    if ((modifiers & NOT_OVERRIDABLE) != 0) {
      return false;
    }
    return (modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
        || method.getDeclaringClass().getPackage().equals(type.getPackage());
  }

  private static void checkModifiers(Method method, Class<?> type) {
    if (!canOverride(type, method)) {
      int barring = method.getModifiers() & NOT_OVERRIDABLE;
      throw new DeclarationMistake(
          "the method is %s, so Spring's proxy cannot intercept it"
              .formatted(
                  barring == 0 ? "package-private in another package" : Modifier.toString(barring)),
          "Make it a public instance method that is not final (in Kotlin, open), and call it from"
              + " another bean");
    }
  }

  static boolean isLifecycleCallback(Method method, Class<?> type) {
    MergedAnnotations annotations = MergedAnnotations.from(method);
    String name = method.getParameterCount() == 0 ? method.getName() : "";
    return annotations.isPresent("jakarta.annotation.PostConstruct")
        || annotations.isPresent("jakarta.annotation.PreDestroy")
        || (name.equals("afterPropertiesSet") && InitializingBean.class.isAssignableFrom(type))
        || (name.equals("destroy") && DisposableBean.class.isAssignableFrom(type));
  }
}
