package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An expression as the user wrote it, and the words for what is wrong with it.
 *
 * @param advice what to write instead, when nothing more exact is known
 */
record ExpressionErrors(String attribute, String text, String advice) {

  /** A value inside plain text, in the spellings that other libraries and templates use. */
  private static final Pattern VALUE =
      Pattern.compile("#\\{#?([^}]+)}|\\{#([^}]+)}|#(\\w+(?:\\.\\w+(?:\\(\\))?)*)");

  static ExpressionErrors ofKey(String text) {
    boolean quotedOnce = text.matches("'[^']*'");
    String plain = quotedOnce ? text.substring(1, text.length() - 1) : text;
    boolean meantAsSpel = plain.contains("'") || plain.contains("+");
    return new ExpressionErrors(
        "key",
        text,
        "Put text in single quotes and join values to it with +, as in key = \"%s\""
            .formatted(meantAsSpel ? "'order:' + #id" : asConcatenation(plain)));
  }

  static ExpressionErrors ofCondition(String text) {
    return new ExpressionErrors(
        "condition", text, "Write a test, as in condition = \"#amount > 0\"");
  }

  DeclarationMistake misspelled(String problem) {
    return mistake(problem, advice);
  }

  DeclarationMistake mistake(String problem, String fix) {
    return new DeclarationMistake(attribute + " " + Text.quote(text) + " " + problem, fix);
  }

  private static String asConcatenation(String template) {
    StringJoiner parts = new StringJoiner(" + ");
    Matcher value = VALUE.matcher(template);
    int end = 0;
    while (value.find()) {
      if (value.start() > end) {
        parts.add("'" + template.substring(end, value.start()) + "'");
      }
      parts.add(value.group().replaceAll("^[#{]+|}$", "").transform(name -> "#" + name));
      end = value.end();
    }
    if (end < template.length()) {
      parts.add("'" + template.substring(end) + "'");
    }
    return parts.toString();
  }
}
