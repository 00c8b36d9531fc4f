package dev.distlock.internal.expression;

import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Rewrites a key that was written as a template, such as {@code order:#id}, as SpEL. */
final class KeySpelling {

  private static final String EXAMPLE = "'order:' + #id";

  /** A value inside plain text, in the spellings that other libraries and templates use. */
  private static final Pattern VALUE =
      Pattern.compile("#\\{#?[^}]+}|\\{#[^}]+}|#\\w+(?:\\.\\w+(?:\\(\\))?)*");

  private KeySpelling() {}

  /**
   * Returns the SpEL that the author meant. A text that already joins or quotes parts is broken
   * SpEL and no template, so its meaning cannot be told, and it gets an example.
   */
  static String correct(String key) {
    boolean quotedAsAWhole = key.matches("'[^']*'");
    String template = quotedAsAWhole ? key.substring(1, key.length() - 1) : key;
    boolean meantAsSpel = template.contains("'") || template.contains("+");
    return meantAsSpel ? EXAMPLE : asConcatenation(template);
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
