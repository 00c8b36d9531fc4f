package dev.distlock.demo.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.lettuce.core.RedisURI;
import java.net.URLDecoder;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a Redis is. The user and the password are empty where there is none. */
record RedisAddress(
    String host, int port, String user, String password, int database, boolean tls) {

  // Looser than a URI: people paste passwords with @, # and / in them, and hosts with underscores.
  private static final Pattern FORM =
      Pattern.compile(
          "(?:(?<scheme>rediss?)://|(?!\\w+://))(?:(?:(?<user>[^:]*):)?(?<password>.*)@)?"
              + "(?<host>[\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(?<port>\\d+))?(?:/(?<db>\\d{1,5})?)?",
          Pattern.CASE_INSENSITIVE);

  static RedisAddress parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (!parts.matches() || parts.group("host").matches("\\d+")) {
      // The text is not repeated, since it may hold a password.
      throw new DemoException(
          "demo.redis must be host:port or redis://[[user]:password@]host[:port][/database]");
    }
    String port = requireNonNullElse(parts.group("port"), "6379");
    return new RedisAddress(
        parts.group("host").replaceAll("[\\[\\]]", ""),
        Numbers.parse("The port in demo.redis", port, 1, 65_535),
        decode(requireNonNullElse(parts.group("user"), "")),
        decode(requireNonNullElse(parts.group("password"), "")),
        Integer.parseInt(requireNonNullElse(parts.group("db"), "0")),
        "rediss".equalsIgnoreCase(parts.group("scheme")));
  }

  /** Undoes percent escapes, and leaves a plus sign or a stray percent sign as it is. */
  private static String decode(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  RedisURI uri() {
    var uri = RedisURI.Builder.redis(host, port).withDatabase(database).withSsl(tls);
    return (user.isEmpty()
            ? uri.withPassword(password.toCharArray())
            : uri.withAuthentication(user, password))
        .build();
  }

  Map<String, String> settings() {
    return Map.of(
        "spring.data.redis.host",
        host,
        "spring.data.redis.port",
        Integer.toString(port),
        "spring.data.redis.username",
        user,
        "spring.data.redis.password",
        password,
        "spring.data.redis.database",
        Integer.toString(database),
        "spring.data.redis.ssl.enabled",
        Boolean.toString(tls));
  }

  @Override
  public String toString() {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
