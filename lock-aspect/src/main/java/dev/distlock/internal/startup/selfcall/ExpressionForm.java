package dev.distlock.internal.startup.selfcall;

import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A key or a condition in a form that can be compared with another method's, whatever the
 * parameters are called. Equal forms are the same calculation.
 */
record ExpressionForm(String text, Inputs inputs) {

  /** What the calculation reads, from the most certain to the least. */
  enum Inputs {
    /** Constants, and parameters that the caller passes on unchanged. */
    FIXED,

    /** Also something outside the call, such as a bean or a static method. */
    OUTSIDE,

    /** Also a value that may differ between the two calls. */
    UNKNOWN
  }

  /** Quoted text, or a name that no dot precedes: a variable, a bean, an operator or a property. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "'[^']*'|(?<![\\w$.])(?:#root\\.)?"
              + "(?<name>method\\.declaringClass|[#@&]?[\\p{L}_$][\\p{L}\\d_$]*)");

  /** Replaces each name in a normalized expression with its meaning. */
  static ExpressionForm of(String expression, Function<String, ExpressionForm> meanings) {
    StringBuilder text = new StringBuilder();
    Inputs inputs = Inputs.FIXED;
    Matcher token = TOKEN.matcher(expression);
    while (token.find()) {
      String name = token.group("name");
      if (name != null) {
        ExpressionForm meaning = meanings.apply(name);
        token.appendReplacement(text, Matcher.quoteReplacement(meaning.text()));
        inputs = Collections.max(List.of(inputs, meaning.inputs()));
      }
    }
    return new ExpressionForm(token.appendTail(text).toString(), inputs);
  }
}
