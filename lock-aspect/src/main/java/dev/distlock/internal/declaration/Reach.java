package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import org.springframework.aop.aspectj.AspectJExpressionPointcut;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.core.annotation.MergedAnnotations;

/** Refuses a locked method whose calls the aspect would never see. */
final class Reach {

  private final AspectJExpressionPointcut pointcut = new AspectJExpressionPointcut();

  Reach(BeanFactory beanFactory) {
    pointcut.setBeanFactory(beanFactory);
    pointcut.setExpression(Declarations.POINTCUT);
  }

  void check(LockedMethod locked) {
    Class<?> type = locked.targetClass();
    checkModifiers(locked.method(), type);
    if (isLifecycleCallback(locked.method(), type)) {
      throw new Mistake(
          "Spring calls init and destroy methods on the bean itself, past its proxy",
          "Take the lock inside the method with DistributedLocks, or move the work to an"
              + " @EventListener(ApplicationReadyEvent.class) method");
    }
    // An interface here is a lazy bean's declared type. Its class is checked once it exists.
    if (!type.isInterface() && !pointcut.matches(locked.method(), type)) {
      throw unmatched(locked);
    }
    if (Modifier.isFinal(type.getModifiers()) && !Proxy.isProxyClass(type)) {
      throw new Mistake(
          "its class is final, so Spring cannot proxy it",
          "Make it an ordinary class that is not final (in Kotlin, open)");
    }
  }

  /**
   * Returns whether a subclass in the package and class loader of the type overrides the method.
   */
  static boolean canOverride(Class<?> type, Method method) {
    int modifiers = method.getModifiers();
    if ((modifiers & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0) {
      return false;
    }
    return (modifiers & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
        || method.getDeclaringClass().getPackage().equals(type.getPackage());
  }

  private static void checkModifiers(Method method, Class<?> type) {
    if (!canOverride(type, method)) {
      int barring = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
      throw new Mistake(
          "the method is %s, so Spring's proxy cannot intercept it"
              .formatted(
                  barring == 0 ? "package-private in another package" : Modifier.toString(barring)),
          "Make it a public instance method that is not final (in Kotlin, open), and call it from"
              + " another bean");
    }
  }

  private static boolean isLifecycleCallback(Method method, Class<?> type) {
    MergedAnnotations annotations = MergedAnnotations.from(method);
    String name = method.getParameterCount() == 0 ? method.getName() : "";
    return annotations.isPresent("jakarta.annotation.PostConstruct")
        || annotations.isPresent("jakarta.annotation.PreDestroy")
        || (name.equals("afterPropertiesSet") && InitializingBean.class.isAssignableFrom(type))
        || (name.equals("destroy") && DisposableBean.class.isAssignableFrom(type));
  }

  private static Mistake unmatched(LockedMethod locked) {
    Class<?> declaring = locked.method().getDeclaringClass();
    if (locked.source() instanceof Method annotated && !annotated.equals(locked.method())) {
      return new Mistake(
          "the annotation is on the method it overrides in %s, where the aspect does not see it"
              .formatted(annotated.getDeclaringClass().getName()),
          "Put the annotation on the method in " + declaring.getName());
    }
    if (locked.source() instanceof Class<?> annotated && annotated != declaring) {
      return new Mistake(
          "the annotation on %s does not reach this public method, which %s declares"
              .formatted(annotated.getName(), declaring.getName()),
          "Override the method in an annotated class, or annotate single methods instead of the"
              + " class");
    }
    return new Mistake(
        "the annotation is composed through more than one level, where the aspect does not see it",
        "Use an annotation that itself carries @DistributedLock");
  }
}
