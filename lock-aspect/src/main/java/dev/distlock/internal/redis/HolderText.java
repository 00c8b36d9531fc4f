package dev.distlock.internal.redis;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Answer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Puts a lock key's value into words. Any program may have written it. */
public final class HolderText {
  private static final Pattern OURS =
      Pattern.compile("(\\d{1,18})@(\\S+):\\p{XDigit}+:\\d+(?: .*)?");

  /** The process that wrote a value of this library. */
  public record Writer(String host, long pid) {}

  private HolderText() {}

  /** Returns null for a value that another program wrote. */
  public static @Nullable Writer writerOf(String value) {
    Matcher ours = OURS.matcher(value);
    return ours.matches() ? new Writer(ours.group(2), Long.parseLong(ours.group(1))) : null;
  }

  static String of(String value) {
    Writer writer = writerOf(value);
    if (writer != null) {
      return "process " + writer.pid + " on host " + Text.quote(writer.host);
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
