package dev.distlock.internal.startup;

import dev.distlock.internal.declaration.DeclarationMistake;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.startup.selfcall.BeanCode;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import org.springframework.aop.framework.autoproxy.AbstractAdvisorAutoProxyCreator;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotations;

/** Refuses a locked method whose calls the aspect would never see. */
final class ProxyRules {

  private ProxyRules() {}

  /**
   * Returns false for an overload from Kotlin's {@code @JvmOverloads}. That is final, so it runs on
   * the proxy, where its call of the full function takes the lock.
   *
   * @throws DeclarationMistake for any other method that the proxy cannot intercept
   */
  static boolean isIntercepted(LockedMethod locked, ListableBeanFactory beans) {
    Class<?> type = locked.targetClass();
    int barring = locked.method().getModifiers() & LockedMethod.NOT_OVERRIDABLE;
    if (barring == Modifier.FINAL && new BeanCode(type).isKotlinOverload(locked.method())) {
      return false;
    }
    if (!LockedMethod.canOverride(type, locked.method())) {
      String kind =
          barring == 0 ? "package-private in another package" : Modifier.toString(barring);
      throw new DeclarationMistake(
          "the method is " + kind + ", so Spring's proxy cannot intercept it",
          "Make it a public instance method that is not final (in Kotlin, open), and call it from another bean");
    }
    if (Modifier.isFinal(type.getModifiers()) && !Proxy.isProxyClass(type)) {
      throw new DeclarationMistake(
          "its class is final, so Spring cannot proxy it",
          "Make it an ordinary class that is not final (in Kotlin, open)");
    }
    if (beans.getBeanNamesForType(AbstractAdvisorAutoProxyCreator.class, true, false).length == 0) {
      throw new DeclarationMistake(
          "Spring's support for aspects is switched off",
          "Remove spring.aop.auto=false, or add @EnableAspectJAutoProxy");
    }
    return true;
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
