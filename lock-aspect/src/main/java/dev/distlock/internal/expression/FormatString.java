package dev.distlock.internal.expression;

import dev.distlock.internal.expression.KeyPart.Use;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a pattern of {@link java.util.Formatter}, to tell what it does with each argument. */
final class FormatString {

  /** One use of the argument at {@code index}, which counts from 0. */
  record Slot(int index, Use use) {}

  private static final Pattern SPECIFIER =
      Pattern.compile(
          "%(?:(?<index>\\d{1,9})\\$)?(?<flags>[-#+ 0,(<]*)\\d*(?<precision>\\.\\d+)?"
              + "(?<conversion>[tT]?[a-zA-Z%])");

  private FormatString() {}

  /** Returns the uses of the first {@code count} arguments. The pattern may leave some out. */
  static List<Slot> slotsOf(String pattern, int count) {
    List<Slot> slots = new ArrayList<>();
    int next = 0;
    int index = -1;
    Matcher specifier = SPECIFIER.matcher(pattern);
    while (specifier.find()) {
      String conversion = specifier.group("conversion");
      if (conversion.equals("%") || conversion.equals("n")) {
        continue;
      }
      if (!specifier.group("flags").contains("<")) {
        String explicit = specifier.group("index");
        index = explicit == null ? next++ : Integer.parseInt(explicit) - 1;
      }
      // %b prints true or false for any value, null included.
      if (index >= 0 && index < count && !conversion.equalsIgnoreCase("b")) {
        slots.add(new Slot(index, useOf(conversion, specifier.group("precision") != null)));
      }
    }
    return slots;
  }

  private static Use useOf(String conversion, boolean cutShort) {
    if (conversion.equalsIgnoreCase("h")) {
      return Use.HASHED;
    }
    // Text that is cut short may have lost its unstable end.
    return conversion.equalsIgnoreCase("s") && !cutShort ? Use.PRINTED : Use.FORMATTED;
  }
}
