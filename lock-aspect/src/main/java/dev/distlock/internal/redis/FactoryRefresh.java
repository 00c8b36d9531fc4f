package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.FactorySettings;
import dev.distlock.internal.redis.client.Location;
import dev.distlock.internal.redis.client.RedisDriver;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Decides what locks take from a connection factory that a refresh has replaced. They take a new
 * password or certificate, since the old one may soon be revoked. They never take a new address:
 * nodes refresh one by one, and those on different servers would not exclude each other.
 */
final class FactoryRefresh {
  private static final Log LOG = LogFactory.getLog(RedisLockStore.class);
  private static final String NO_WARNING = "";
  private static final String BORROWED =
      "Locks borrow their connections from a refresh-scoped factory, and so go wherever a refresh sends it."
          + " Nodes that use different servers do not exclude each other."
          + " Give @LockConnectionFactory a factory without @RefreshScope";
  private static final String MOVED =
      "A refresh has pointed the Redis connection factory at %s. Locks stay at %s, with their old credentials,"
          + " since nodes that use different servers do not exclude each other."
          + " To move the locks, stop all nodes before you start any again";

  private final RedisDriver driver;

  /** Each refresh replaces the factory, also one that changes none of its settings. */
  private final AtomicReference<String> lastWarning = new AtomicReference<>(NO_WARNING);

  FactoryRefresh(RedisDriver driver) {
    this.driver = driver;
  }

  /** Never throws, as that would fail the application's refresh. */
  void refreshed(RedisConnectionFactory factory) {
    Optional<Location> kept = driver.location();
    if (kept.isEmpty()) {
      warnOnce(BORROWED);
      return;
    }
    try {
      compare(kept.get(), FactorySettings.of(factory));
    } catch (RuntimeException unreadable) {
      LOG.warn(
          "The refreshed Redis connection factory cannot be read, so locks keep their old settings",
          unreadable);
    }
  }

  private void compare(Location kept, Optional<FactorySettings> newer) {
    Optional<Location> named = newer.map(FactorySettings::location);
    if (named.equals(Optional.of(kept))) {
      driver.logInWith(newer.orElseThrow());
      lastWarning.set(NO_WARNING);
    } else {
      warnOnce(MOVED.formatted(named.map(Location::toString).orElse("unknown servers"), kept));
    }
  }

  private void warnOnce(String warning) {
    if (!lastWarning.getAndSet(warning).equals(warning)) {
      LOG.warn(warning);
    }
  }
}
