package dev.distlock.internal.redis;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Answer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts a lock key's value into words. Any program may have written it. */
final class HolderText {
  private static final Pattern OURS =
      Pattern.compile("(\\d{1,18})@(\\S+):\\p{XDigit}+:\\d+(?: .*)?");

  private HolderText() {}

  static String of(String value) {
    Matcher ours = OURS.matcher(value);
    if (ours.matches()) {
      return "process " + ours.group(1) + " on host " + Text.quote(ours.group(2));
    }
    return switch (value) {
      case "" -> "callers who are ahead in its line";
      case "distlock:shared" -> Answer.SHARED;
      case "distlock:resting" -> Answer.RESTING;
      // The value may be the secret with which that program releases.
      default -> "another program";
    };
  }
}
