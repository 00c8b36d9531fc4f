package dev.distlock.internal.startup;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.CollectionUtils;
import org.springframework.util.ReflectionUtils;

/** Finds a bean's init and destroy methods, which Spring calls on the bean and not on its proxy. */
final class LifecycleMethods {

  private LifecycleMethods() {}

  static Set<String> namesOf(String bean, Class<?> type, ConfigurableListableBeanFactory beans) {
    Set<String> names = new HashSet<>();
    ReflectionUtils.doWithMethods(
        type, method -> names.add(method.getName()), method -> isCallback(method, type));
    // A factory bean's definition names the callbacks of the factory, not of its product.
    if (beans.containsBeanDefinition(bean)
        && beans.isFactoryBean(bean) == FactoryBean.class.isAssignableFrom(type)
        && beans.getMergedBeanDefinition(bean) instanceof RootBeanDefinition definition) {
      names.addAll(namedIn(definition, type));
    }
    return names;
  }

  private static boolean isCallback(Method method, Class<?> type) {
    MergedAnnotations annotations = MergedAnnotations.from(method);
    if (annotations.isPresent("jakarta.annotation.PostConstruct")
        || annotations.isPresent("jakarta.annotation.PreDestroy")) {
      return true;
    }
    return method.getParameterCount() == 0
        && switch (method.getName()) {
          case "afterPropertiesSet" -> InitializingBean.class.isAssignableFrom(type);
          case "destroy" -> DisposableBean.class.isAssignableFrom(type);
          default -> false;
        };
  }

  private static Set<String> namedIn(RootBeanDefinition original, Class<?> type) {
    // Inferring a destroy method, such as close(), changes the definition. So this uses a copy.
    RootBeanDefinition definition = original.cloneBeanDefinition();
    definition.setTargetType(type);
    definition.resolveDestroyMethodIfNecessary();
    Set<String> names = new HashSet<>();
    CollectionUtils.mergeArrayIntoCollection(definition.getInitMethodNames(), names);
    if (!definition.isPrototype()) {
      CollectionUtils.mergeArrayIntoCollection(definition.getDestroyMethodNames(), names);
    }
    return names;
  }
}
