package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An expression as the user wrote it, and the words for what is wrong with it.
 *
 * @param advice what to write instead, when nothing more exact is known
 * @param refusal makes the exception, from a problem and its fix
 */
record ExpressionErrors(
    String attribute,
    String text,
    String advice,
    BiFunction<String, String, RuntimeException> refusal) {

  /** A value inside plain text, in the spellings that other libraries and templates use. */
  private static final Pattern VALUE =
      Pattern.compile("#\\{#?([^}]+)}|\\{#([^}]+)}|#(\\w+(?:\\.\\w+(?:\\(\\))?)*)");

  static String keyAdvice(String text) {
    boolean quotedOnce = text.matches("'[^']*'");
    String plain = quotedOnce ? text.substring(1, text.length() - 1) : text;
    boolean meantAsSpel = plain.contains("'") || plain.contains("+");
    return "Put text in single quotes and join values to it with +, as in key = \"%s\""
        .formatted(meantAsSpel ? "'order:' + #id" : asConcatenation(plain));
  }

  RuntimeException misspelled(String problem) {
    return mistake(problem, advice);
  }

  RuntimeException mistake(String problem, String fix) {
    return refusal.apply(attribute + " " + Text.quote(text) + " " + problem, fix);
  }

  private static String asConcatenation(String template) {
    StringJoiner parts = new StringJoiner(" + ");
    Matcher value = VALUE.matcher(template);
    int end = 0;
    while (value.find()) {
      if (value.start() > end) {
        parts.add("'" + template.substring(end, value.start()) + "'");
      }
      parts.add("#" + value.group().replaceAll("^[#{]+|}$", ""));
      end = value.end();
    }
    if (end < template.length()) {
      parts.add("'" + template.substring(end) + "'");
    }
    return parts.toString();
  }
}
