package dev.distlock.internal.declaration;

import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ResolvableType;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;

/** What one method's expressions can refer to: its parameters, {@link Root}, beans and types. */
final class Scope {

  private static final SpelParserConfiguration CONFIGURATION = new SpelParserConfiguration();

  private final LockedMethod locked;
  private final EvaluationContext shared;
  private final String @Nullable [] names;
  private final Map<String, Integer> indexes = new HashMap<>();

  Scope(LockedMethod locked, EvaluationContext shared) {
    this.locked = locked;
    this.shared = shared;
    // The expression's author saw the names of the method that carries the annotation.
    Method written = locked.source() instanceof Method annotated ? annotated : locked.method();
    this.names = new DefaultParameterNameDiscoverer().getParameterNames(written);
    for (int i = 0; i < written.getParameterCount(); i++) {
      indexes.putIfAbsent("p" + i, i);
      indexes.putIfAbsent("a" + i, i);
      if (names != null && i < names.length) {
        indexes.put(names[i], i);
      }
    }
  }

  static String nameOf(SpelNode variable) {
    return variable.toStringAST().substring(1);
  }

  /** Returns the position of the parameter that a variable stands for, or -1. */
  int indexOf(String variable) {
    return variable.equals("root") || variable.equals("this")
        ? -1
        : indexes.getOrDefault(variable, -1);
  }

  Class<?> typeOf(int index) {
    return ResolvableType.forMethodParameter(locked.method(), index, locked.targetClass())
        .toClass();
  }

  String variablesAdvice() {
    if (locked.method().getParameterCount() == 0) {
      return "The method has no parameters: add one, or remove the variable";
    }
    return names == null
        ? "The class has no parameter names: compile it with -parameters, or write #p0 for the first"
        : "Use one of its parameters: #" + String.join(", #", names);
  }

  /** Returns a term that has SpEL's interpreter evaluate the node. */
  Term interpret(SpelNode node) {
    return (target, args) -> evaluate(node, new Root(locked.method(), target, args), args);
  }

  @Nullable Object evaluate(SpelNode node, @Nullable Object root, Object[] args) {
    CallContext context = new CallContext(shared, new TypedValue(root), indexes, args);
    return node.getValue(new UnlimitedState(context));
  }

  /**
   * SpEL stops after 10,000 operations, to contain untrusted expressions. These are the
   * application's own source, and a projection over thousands of keys needs more.
   */
  private static final class UnlimitedState extends ExpressionState {

    UnlimitedState(EvaluationContext context) {
      super(context, CONFIGURATION);
    }

    @Override
    public void trackOperation() {}
  }
}
