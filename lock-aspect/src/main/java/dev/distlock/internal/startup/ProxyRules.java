package dev.distlock.internal.startup;

import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.expression.DeclarationMistake;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.annotation.MergedAnnotations;

/** Refuses a locked method whose calls the aspect would never see. */
final class ProxyRules {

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

  private static void checkModifiers(Method method, Class<?> type) {
    if (!LockedMethod.canOverride(type, method)) {
      int barring = method.getModifiers() & LockedMethod.NOT_OVERRIDABLE;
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
