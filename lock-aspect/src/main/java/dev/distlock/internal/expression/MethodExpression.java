package dev.distlock.internal.expression;

import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/**
 * A parsed expression over one method's variables. It is interpreted: SpEL's compiler cannot join a
 * string to a number, and breaks when an argument's class changes.
 *
 * @param shared has the resolvers, and so the caches, that all calls use
 */
record MethodExpression(
    SpelNode tree, MethodVariables variables, StandardEvaluationContext shared) {
  private static final SpelParserConfiguration CONFIGURATION = new SpelParserConfiguration();

  @Nullable Object value(Object target, Object[] args) {
    StandardEvaluationContext context = variables.bind(target, args);
    shared.applyDelegatesTo(context);
    return tree.getValue(
        new ExpressionState(context, CONFIGURATION) {
          // SpEL stops after 10,000 operations, to contain untrusted expressions. These are the
          // application's own source, and a projection over thousands of keys needs more.
          @Override
          public void trackOperation() {}
        });
  }
}
