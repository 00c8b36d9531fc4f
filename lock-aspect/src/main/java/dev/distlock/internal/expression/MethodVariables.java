package dev.distlock.internal.expression;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** What one method's expressions can refer to: its parameters and {@link ExpressionRoot}. */
public final class MethodVariables {

  private final Method method;
  private final Class<?> targetClass;

  /** Empty if the class was compiled without its parameters' names. */
  private final List<String> names;

  private final Map<String, Integer> positions = new HashMap<>();

  /**
   * Describes a method as called on a class.
   *
   * @param annotated the method that carries the annotation, whose names the author saw
   */
  public MethodVariables(Method method, Class<?> targetClass, Method annotated) {
    this.method = method;
    this.targetClass = targetClass;
    String[] compiled = new DefaultParameterNameDiscoverer().getParameterNames(annotated);
    this.names = compiled == null ? List.of() : Arrays.asList(compiled);
    for (int i = 0; i < annotated.getParameterCount(); i++) {
      positions.put("p" + i, i);
      positions.put("a" + i, i);
    }
    // A parameter that is called p1 wins over the second parameter, and #root and #this over both.
    names.forEach(name -> positions.put(name, names.indexOf(name)));
    positions.keySet().removeAll(Set.of("root", "this"));
  }

  /** Returns the position of the parameter that a variable stands for, if there is one. */
  OptionalInt positionOf(String variable) {
    Integer position = positions.get(variable);
    return position == null ? OptionalInt.empty() : OptionalInt.of(position);
  }

  Class<?> typeOf(int position) {
    return ResolvableType.forMethodParameter(method, position, targetClass).toClass();
  }

  Class<?> targetClass() {
    return targetClass;
  }

  /** Returns the fix for a variable that is no parameter. */
  String advice() {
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
        Integer position = positions.get(name);
        return position == null ? null : args[position];
      }
    };
  }
}
