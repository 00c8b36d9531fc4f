package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/**
 * A key or a condition, parsed for one method. It is interpreted: SpEL's compiler cannot join a
 * string to a number, and breaks when an argument's class changes.
 *
 * @param shared has the resolvers, and so the caches, that all calls use
 */
public record LockExpression(
    String text, SpelNode tree, MethodVariables variables, StandardEvaluationContext shared) {

  private static final SpelParserConfiguration CONFIGURATION = new SpelParserConfiguration();

  /**
   * Returns whether the condition is true. Only a definite false lets a call run without its lock.
   */
  public boolean holds(Object target, Object[] args) {
    try {
      Object value = value(target, args);
      Boolean verdict = DefaultConversionService.getSharedInstance().convert(value, Boolean.class);
      return Objects.requireNonNull(verdict, "It is null. Give a default with ?:");
    } catch (RuntimeException failure) {
      throw failed("this condition", failure);
    }
  }

  /** Returns a call's keys: one, or one for each element of a collection or array. */
  public List<String> keys(Object target, Object[] args) {
    try {
      Object value = value(target, args);
      if (value instanceof String key) {
        return List.of(key);
      }
      List<String> keys = new ArrayList<>();
      new KeyText(text).collect(value, "its value", keys);
      return keys;
    } catch (LockKeyException unusablePart) {
      throw unusablePart;
    } catch (RuntimeException failure) {
      throw failed("evaluating it", failure);
    }
  }

  private @Nullable Object value(Object target, Object[] args) {
    if (tree instanceof Literal constant) {
      return constant.getLiteralValue().getValue();
    }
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

  private LockKeyException failed(String what, RuntimeException failure) {
    String cause = Text.quote(NestedExceptionUtils.getMostSpecificCause(failure).toString());
    return new LockKeyException(text, what + " failed with " + cause, failure);
  }
}
