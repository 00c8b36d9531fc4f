package dev.distlock.internal.redis.client;

import java.security.Security;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Pattern;

/** The JVM's cache of host names, which hides a failover by DNS from a node. */
public final class DnsCache {
  private static final Pattern FIXED = Pattern.compile("(?i)localhost|[\\d.]+|.*:.*");
  private static final long JVM_DEFAULT_SECONDS = 30;

  /** Stands for a cache that never expires, for which no wait is long enough. */
  private static final long FOREVER_SECONDS = 600;

  private DnsCache() {}

  /** Returns how long a new connection may still go to where a plain address used to lead. */
  public static Duration timeFor(Deployment deployment) {
    String host = deployment.kind() == Deployment.Kind.ADDRESS ? deployment.primaryName() : "";
    String setting =
        Objects.requireNonNullElse(
                Security.getProperty("networkaddress.cache.ttl"),
                System.getProperty("sun.net.inetaddr.ttl", ""))
            .strip();
    long seconds = setting.matches("-?\\d{1,9}") ? Long.parseLong(setting) : JVM_DEFAULT_SECONDS;
    boolean fixed = host.isEmpty() || FIXED.matcher(host).matches();
    return Duration.ofSeconds(fixed ? 0 : seconds < 0 ? FOREVER_SECONDS : seconds);
  }
}
