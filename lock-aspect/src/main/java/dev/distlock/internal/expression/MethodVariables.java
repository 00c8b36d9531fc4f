package dev.distlock.internal.expression;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** What one method's expressions can refer to: its parameters and {@link ExpressionRoot}. */
public final class MethodVariables {
  private final Method method;
  private final Class<?> targetClass;
  private final String @Nullable [] names;
  private final Map<String, Integer> indexes = new HashMap<>();

  /**
   * Describes a method as called on a class.
   *
   * @param annotated the method that carries the annotation, whose names the author saw
   */
  public MethodVariables(Method method, Class<?> targetClass, Method annotated) {
    this.method = method;
    this.targetClass = targetClass;
    this.names = new DefaultParameterNameDiscoverer().getParameterNames(annotated);
    for (int i = 0; i < annotated.getParameterCount(); i++) {
      indexes.putIfAbsent("p" + i, i);
      indexes.putIfAbsent("a" + i, i);
      if (names != null && i < names.length) {
        indexes.put(names[i], i);
      }
    }
  }

  /** Returns the position of the parameter that a variable stands for, or -1. */
  public int indexOf(String variable) {
    return variable.equals("root") || variable.equals("this")
        ? -1
        : indexes.getOrDefault(variable, -1);
  }

  public Method method() {
    return method;
  }

  Class<?> typeOf(int index) {
    return ResolvableType.forMethodParameter(method, index, targetClass).toClass();
  }

  String variablesAdvice() {
    if (method.getParameterCount() == 0) {
      return "The method has no parameters: add one, or remove the variable";
    }
    return names == null
        ? "The class has no parameter names: compile it with -parameters, or write #p0 for the first"
        : "Use one of its parameters: #" + String.join(", #", names);
  }

  /**
   * Returns the variables of one call. {@code MethodBasedEvaluationContext} cannot serve: for
   * parameters named {@code p1} and {@code p2}, it reads {@code #p1} as the second.
   */
  StandardEvaluationContext bind(Object target, Object[] args) {
    return new StandardEvaluationContext(new ExpressionRoot(method, target, args)) {
      @Override
      public @Nullable Object lookupVariable(String name) {
        int index = indexOf(name);
        return index < 0 ? null : args[index];
      }
    };
  }
}
