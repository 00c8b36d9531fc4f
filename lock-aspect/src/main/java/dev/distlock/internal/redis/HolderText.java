package dev.distlock.internal.redis;

import dev.distlock.LockStatus.Holder;
import dev.distlock.internal.Text;
import dev.distlock.internal.store.Answer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.util.StringUtils;

/** Puts a lock key's value into words. Any program may have written it. */
public final class HolderText {
  private static final Pattern OURS =
      Pattern.compile("(\\d{1,18})@(\\S+):\\p{XDigit}+:\\d+(?: .*)?");

  private static final int MAX_SHOWN = 400;

  private HolderText() {}

  /** Finds the process that wrote the value, if this library did. */
  public static Holder parse(String value) {
    String shown = StringUtils.truncate(value, MAX_SHOWN);
    Matcher ours = OURS.matcher(shown);
    return ours.matches()
        ? new Holder(shown, ours.group(2), Long.valueOf(ours.group(1)))
        : new Holder(shown, null, null);
  }

  /** Says who has a busy key, for the caller that is refused. */
  static String describe(String value) {
    Holder holder = parse(value);
    if (holder.host() != null) {
      return "process " + holder.pid() + " on host " + Text.quote(holder.host());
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
