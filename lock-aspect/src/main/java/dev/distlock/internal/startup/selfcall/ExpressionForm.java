package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.expression.LockExpression;
import dev.distlock.internal.expression.MethodVariables;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.InlineList;

/**
 * An expression as text that can be compared with another method's, whatever the parameters are
 * called.
 *
 * @param arguments gives equal names to parameters with equal values, and null to the unknown
 */
record ExpressionForm(LockExpression expression, IntFunction<@Nullable String> arguments) {

  /** Quoted text, or a name that no dot precedes: a variable, a bean, an operator or a property. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "'[^']*'|(?<![\\w$.])(?:#root\\.)?(method\\.declaringClass|[#@&]?[\\p{L}_$][\\p{L}\\d_$]*)");

  /** Put on a value that may differ between the two calls. */
  private static final String UNKNOWN = "\0";

  /** Put on what is read from outside the call, such as a bean or a static method. */
  private static final String OUTSIDE = "\1";

  /** Returns whether each of the other's keys is one of these. */
  boolean includesKeys(ExpressionForm other) {
    List<String> own = keys().toList();
    return other
        .keys()
        .allMatch(key -> own.contains(key) && !key.contains(UNKNOWN) && !key.contains(OUTSIDE));
  }

  boolean isSameCondition(ExpressionForm other) {
    String own = text(expression.tree());
    return own.equals(other.text(other.expression.tree())) && !own.contains(UNKNOWN);
  }

  private Stream<String> keys() {
    SpelNode tree = expression.tree();
    return tree instanceof InlineList
        ? IntStream.range(0, tree.getChildCount()).mapToObj(i -> text(tree.getChild(i)))
        : Stream.of(text(tree));
  }

  /** SpEL's own rendering of a parsed expression has one spacing and quoting. */
  private String text(SpelNode node) {
    return TOKEN
        .matcher(node.toStringAST())
        .replaceAll(
            token ->
                Matcher.quoteReplacement(
                    token.group(1) == null ? token.group() : meaning(token.group(1))));
  }

  private String meaning(String name) {
    MethodVariables variables = expression.variables();
    if (name.startsWith("#")) {
      int index = variables.indexOf(name.substring(1));
      return Objects.requireNonNullElse(index < 0 ? null : arguments.apply(index), UNKNOWN);
    }
    return switch (name) {
      case "and", "or", "null", "true", "false", "matches", "targetClass" -> name;
      case "methodName" -> "'" + variables.method().getName() + "'";
      case "method.declaringClass" -> variables.method().getDeclaringClass().toString();
      case "method", "args", "getMethod", "getMethodName", "getArgs" -> UNKNOWN;
      default -> OUTSIDE + name;
    };
  }
}
