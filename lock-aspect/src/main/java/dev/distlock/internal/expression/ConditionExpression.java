package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import java.util.List;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.support.DefaultConversionService;

/** Decides whether a call takes its lock. Only a definite false lets it run without. */
public final class ConditionExpression {

  private final String text;
  private final MethodExpression expression;

  ConditionExpression(String text, MethodExpression expression) {
    this.text = text;
    this.expression = expression;
  }

  /** Returns the condition with the given text in place of each parameter. */
  public String form(List<String> arguments) {
    return new ExpressionForm(expression.tree().toStringAST(), expression.variables())
        .over(arguments);
  }

  public boolean holds(Object target, Object[] args) {
    Boolean verdict;
    try {
      Object value = expression.value(target, args);
      verdict =
          value instanceof Boolean plain
              ? plain
              : DefaultConversionService.getSharedInstance().convert(value, Boolean.class);
    } catch (RuntimeException failure) {
      throw new LockKeyException(
          text,
          "this condition failed with "
              + Text.quote(NestedExceptionUtils.getMostSpecificCause(failure).toString()),
          failure);
    }
    if (verdict == null) {
      throw new LockKeyException(
          text, "this condition is null, not true or false. Give a default with ?:", null);
    }
    return verdict;
  }
}
