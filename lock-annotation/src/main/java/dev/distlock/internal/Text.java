package dev.distlock.internal;

/** Makes users' text safe to put in a message or a log line. */
public final class Text {

  private static final int MAX_SHOWN = 200;

  private Text() {}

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
