package dev.distlock.internal.expression;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.convert.support.DefaultConversionService;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/**
 * A key or a condition, parsed for one method. It is interpreted: SpEL's compiler cannot join a
 * string to a number, and breaks when an argument's class changes.
 */
public final class LockExpression {

  private static final SpelParserConfiguration CONFIGURATION = new SpelParserConfiguration();

  private final String text;
  private final SpelNode tree;
  private final MethodVariables variables;
  private final StandardEvaluationContext resolvers;

  LockExpression(
      String text, SpelNode tree, MethodVariables variables, StandardEvaluationContext resolvers) {
    this.text = text;
    this.tree = tree;
    this.variables = variables;
    this.resolvers = resolvers;
  }

  /**
   * Returns whether the condition is true. Only a definite false lets a call run without its lock.
   */
  public boolean isTrue(Object target, Object[] args) {
    Boolean verdict;
    try {
      Object value = value(target, args);
      verdict = DefaultConversionService.getSharedInstance().convert(value, Boolean.class);
    } catch (RuntimeException failure) {
      throw failed("this condition", failure);
    }
    if (verdict == null) {
      throw new LockKeyException(
          text, "this condition is null, not true or false. Give a default with ?:", null);
    }
    return verdict;
  }

  /** Returns a call's keys: one, or one for each element of a collection or array. */
  public List<String> keys(Object target, Object[] args) {
    try {
      Object value = value(target, args);
      return value instanceof String key ? List.of(key) : new KeyText(text).keysOf(value);
    } catch (LockKeyException unusablePart) {
      throw unusablePart;
    } catch (RuntimeException failure) {
      throw failed("evaluating it", failure);
    }
  }

  /** Returns the expression in SpEL's own spacing and quoting, however it was written. */
  public String normalized() {
    return tree.toStringAST();
  }

  /** Returns each element of a list such as <code>{#from, #to}</code>, or else the whole. */
  public List<String> normalizedElements() {
    if (!(tree instanceof InlineList)) {
      return List.of(normalized());
    }
    return IntStream.range(0, tree.getChildCount())
        .mapToObj(i -> tree.getChild(i).toStringAST())
        .toList();
  }

  /** Returns the position of the parameter that a variable stands for, if there is one. */
  public OptionalInt positionOf(String variable) {
    return variables.positionOf(variable);
  }

  private @Nullable Object value(Object target, Object[] args) {
    if (tree instanceof Literal constant) {
      return constant.getLiteralValue().getValue();
    }
    StandardEvaluationContext context = variables.bind(target, args);
    resolvers.applyDelegatesTo(context);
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
