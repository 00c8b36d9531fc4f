package dev.distlock.autoconfigure;

import static org.springframework.aot.hint.MemberCategory.INVOKE_DECLARED_METHODS;
import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import dev.distlock.internal.declaration.LockScan;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** Tells Spring AOT what a bean's locks reach by reflection: its methods and their parameters. */
final class LockedBeanHints implements BeanRegistrationAotProcessor {

  @Override
  public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
    Class<?> type = ClassUtils.getUserClass(bean.getBeanClass());
    List<Method> locked = LockScan.candidates(type);
    if (locked.isEmpty()) {
      return null;
    }
    return (generation, code) -> {
      RuntimeHints hints = generation.getRuntimeHints();
      registerCode(hints, type);
      locked.forEach(method -> registerParameters(hints.reflection(), method, type));
    };
  }

  /**
   * The start-up check reads the methods and class files of the whole hierarchy, and a fallback can
   * be anywhere in it.
   */
  private static void registerCode(RuntimeHints hints, @Nullable Class<?> type) {
    if (type != null && type != Object.class) {
      hints.reflection().registerType(type, INVOKE_DECLARED_METHODS, INVOKE_PUBLIC_METHODS);
      String topLevel =
          ClassUtils.convertClassNameToResourcePath(type.getName().split("\\$", 2)[0]);
      hints.resources().registerPattern(topLevel + ".class").registerPattern(topLevel + "$*.class");
      registerCode(hints, type.getSuperclass());
      Stream.of(type.getInterfaces()).forEach(parent -> registerCode(hints, parent));
    }
  }

  /** A key can call a parameter's methods, and follow its properties to any depth. */
  private static void registerParameters(ReflectionHints hints, Method method, Class<?> type) {
    for (int i = 0; i < method.getParameterCount(); i++) {
      ResolvableType parameter = ResolvableType.forMethodParameter(method, i, type);
      hints.registerType(parameter.toClass(), INVOKE_PUBLIC_METHODS);
      new BindingReflectionHintsRegistrar()
          .registerReflectionHints(hints, parameter.getType(), parameter.toClass());
    }
  }
}
