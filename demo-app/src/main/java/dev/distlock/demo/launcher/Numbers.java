package dev.distlock.demo.launcher;

import dev.distlock.internal.Text;

/** Reads the numbers that users type. */
final class Numbers {

  private Numbers() {}

  static int parse(String name, String text, int min, int max) {
    if (text.strip().matches("\\d{1,9}")) {
      int number = Integer.parseInt(text.strip());
      if (number >= min && number <= max) {
        return number;
      }
    }
    throw new DemoException(
        "%s must be a whole number from %s to %s, not %s"
            .formatted(name, min, max, Text.quote(text)));
  }
}
