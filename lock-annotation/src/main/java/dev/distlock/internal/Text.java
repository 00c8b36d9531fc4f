package dev.distlock.internal;

import java.util.Collection;
import java.util.stream.Collectors;

/** Makes users' text safe to put in a message or a log line. */
public final class Text {

  private static final int MAX_SHOWN = 200;
  private static final int MAX_KEYS_SHOWN = 10;

  private Text() {}

  /** Quotes the first few keys, and counts the rest. */
  public static String quote(Collection<String> keys) {
    int more = keys.size() - MAX_KEYS_SHOWN;
    return keys.stream().limit(MAX_KEYS_SHOWN).map(Text::quote).collect(Collectors.joining(", "))
        + (more > 0 ? " and " + more + " more" : "");
  }

  /** Quotes the text, escapes what could forge a log line, and cuts it short if it is long. */
  public static String quote(String text) {
    StringBuilder quoted = new StringBuilder("'");
    for (int c : text.codePoints().limit(MAX_SHOWN).toArray()) {
      switch (Character.getType(c)) {
        case Character.CONTROL,
            Character.FORMAT,
            Character.SURROGATE,
            Character.LINE_SEPARATOR,
            Character.PARAGRAPH_SEPARATOR ->
            quoted.append(String.format("\\u%04x", c));
        default -> quoted.appendCodePoint(c);
      }
    }
    return quoted
        .append(text.codePointCount(0, text.length()) > MAX_SHOWN ? "...'" : "'")
        .toString();
  }
}
