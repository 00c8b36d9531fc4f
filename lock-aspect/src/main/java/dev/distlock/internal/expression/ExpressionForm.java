package dev.distlock.internal.expression;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lets the expressions of two methods be compared, whatever their parameters are called. */
final class ExpressionForm {

  private static final Pattern TOKEN =
      Pattern.compile(
          """
          '[^']*'
          | (?<ofCall> (?<![\\w$.]) (\\#(root|this)\\.)? (method|methodName|args|getMethod\\w*|getArgs) \\b )
          | \\#(?<variable> [\\p{L}\\p{N}_$]+ )
          """,
          Pattern.COMMENTS);

  private final String text;
  private final MethodVariables variables;

  /** The text is SpEL's own rendering of a parsed expression, which has one spacing and quoting. */
  ExpressionForm(String text, MethodVariables variables) {
    this.text = text;
    this.variables = variables;
  }

  /** Returns the expression with the given text in place of each parameter. */
  String over(List<String> arguments) {
    Matcher tokens = TOKEN.matcher(text);
    return tokens.replaceAll(token -> Matcher.quoteReplacement(replacement(tokens, arguments)));
  }

  private String replacement(Matcher token, List<String> arguments) {
    if (token.group("ofCall") != null) {
      // Its value depends on which method is called, and with what.
      return token.group() + variables.methodName() + arguments;
    }
    String variable = token.group("variable");
    int index = variable == null ? -1 : variables.indexOf(variable);
    return index < 0 ? token.group() : arguments.get(index);
  }
}
