package dev.distlock.demo.seller;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Keeps out other sites' pages, which reach loopback through the user's browser. */
public final class SameOrigin {

  public static final String REFUSAL =
      "The demo answers only its own page, and tools such as curl, at 127.0.0.1 or localhost";

  private static final Pattern LOOPBACK =
      Pattern.compile("(127\\.0\\.0\\.1|localhost)(:\\d+)?", Pattern.CASE_INSENSITIVE);

  private SameOrigin() {}

  /** Takes a request's headers. The host is checked since any site can resolve to loopback. */
  public static boolean allows(@Nullable String host, @Nullable String origin) {
    return host != null
        && LOOPBACK.matcher(host).matches()
        && (origin == null || origin.equals("http://" + host));
  }
}
