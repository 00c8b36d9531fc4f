package dev.distlock.internal;

import java.util.Collection;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Makes users' text safe to put in a message or a log line. */
public final class Text {

  private static final int MAX_SHOWN = 200;
  private static final int MAX_KEYS_SHOWN = 10;

  /** Control and format characters, half surrogate pairs, and line and paragraph separators. */
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

  private Text() {}

  /** Quotes the first few keys, and counts the rest. */
  public static String quote(Collection<String> keys) {
    int more = keys.size() - MAX_KEYS_SHOWN;
    return keys.stream().limit(MAX_KEYS_SHOWN).map(Text::quote).collect(Collectors.joining(", "))
        + (more > 0 ? " and " + more + " more" : "");
  }

  /** Quotes the text, escapes what could forge a log line, and cuts it short if it is long. */
  public static String quote(String text) {
    boolean tooLong = text.codePointCount(0, text.length()) > MAX_SHOWN;
    String shown =
        tooLong ? text.substring(0, text.offsetByCodePoints(0, MAX_SHOWN)) + "..." : text;
    return "'" + UNSAFE.matcher(shown).replaceAll(Text::escape) + "'";
  }

  private static String escape(MatchResult unsafe) {
    return Matcher.quoteReplacement("\\u%04x".formatted(unsafe.group().codePointAt(0)));
  }
}
