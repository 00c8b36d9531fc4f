package dev.distlock.internal.expression;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.Assert;

/**
 * What one method's expressions can refer to: its parameters and {@link ExpressionRoot}.
 *
 * @param names the parameters' names, or none if the class was compiled without them
 * @param indexes the position of the parameter that each variable stands for
 */
public record MethodVariables(
    Method method, Class<?> targetClass, List<String> names, Map<String, Integer> indexes) {

  /**
   * Describes a method as called on a class.
   *
   * @param annotated the method that carries the annotation, whose names the author saw
   */
  public static MethodVariables of(Method method, Class<?> targetClass, Method annotated) {
    String[] compiled = new DefaultParameterNameDiscoverer().getParameterNames(annotated);
    List<String> names = compiled == null ? List.of() : Arrays.asList(compiled);
    Map<String, Integer> indexes = new HashMap<>();
    for (int i = 0; i < annotated.getParameterCount(); i++) {
      indexes.put("p" + i, i);
      indexes.put("a" + i, i);
    }
    // A name wins over a position, and SpEL's own two variables over both.
    names.forEach(name -> indexes.put(name, names.indexOf(name)));
    indexes.keySet().removeAll(Set.of("root", "this"));
    return new MethodVariables(method, targetClass, names, indexes);
  }

  /** Returns the position of the parameter that a variable stands for, or -1. */
  public int indexOf(String variable) {
    return indexes.getOrDefault(variable, -1);
  }

  /** Refuses a variable that is no parameter, which SpEL would read as null. */
  Class<?> typeOf(String variable) {
    int index = indexOf(variable);
    Assert.isTrue(index >= 0, "It uses #" + variable + ", which is not a parameter. " + advice());
    return ResolvableType.forMethodParameter(method, index, targetClass).toClass();
  }

  private String advice() {
    if (method.getParameterCount() == 0) {
      return "The method has no parameters: add one, or remove the variable";
    }
    return names.isEmpty()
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
