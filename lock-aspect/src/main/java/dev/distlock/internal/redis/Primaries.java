package dev.distlock.internal.redis;

import dev.distlock.internal.redis.RedisLockStore.Settings;
import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Sends each operation to its primary's session, and replaces a session that has ended. */
final class Primaries {

  private final StoreFault shuttingDown =
      new StoreFault(Kind.PERMANENT, "the application is shutting down", null);
  private final StoreFault noRoute =
      new StoreFault(Kind.REFUSED, "no Redis Cluster node is known to serve its slot", null);

  private final RedisDriver driver;
  private final KeyLayout layout;
  private final Settings settings;
  private final Clock clock;
  private final Map<Object, PrimaryConnection> sessions = new ConcurrentHashMap<>();
  private volatile boolean closed;

  Primaries(RedisDriver driver, KeyLayout layout, Settings settings, Clock clock) {
    this.driver = driver;
    this.layout = layout;
    this.settings = settings;
    this.clock = clock;
  }

  void submit(ScriptOperation<?> operation) {
    Object route = driver.route(operation.slot);
    if (closed) {
      operation.completeExceptionally(shuttingDown);
    } else if (route == null) {
      driver.refreshRoutes();
      operation.completeExceptionally(noRoute);
    } else {
      PrimaryConnection session = sessions.get(route);
      (session == null || session.isReplaceable() ? replace(route, session) : session)
          .submit(operation);
    }
  }

  private PrimaryConnection replace(Object route, @Nullable PrimaryConnection ended) {
    ReplicaPolicy replicas =
        ended != null ? ended.replicas : new ReplicaPolicy(settings, driver, clock);
    PrimaryConnection fresh =
        new PrimaryConnection(driver, layout, replicas, clock, settings.attemptTimeout());
    boolean installed =
        ended == null
            ? sessions.putIfAbsent(route, fresh) == null
            : sessions.replace(route, ended, fresh);
    if (!installed) {
      PrimaryConnection other = sessions.get(route);
      return other != null ? other : replace(route, null);
    }
    // Addresses come and go in a cluster; only those in use need their replica history.
    sessions.values().removeIf(PrimaryConnection::isLongEnded);
    if (closed) {
      fresh.end(shuttingDown);
    } else {
      fresh.start(route);
    }
    return fresh;
  }

  boolean trustsGrants(int slot) {
    Object route = driver.route(slot);
    PrimaryConnection session = route == null ? null : sessions.get(route);
    return session != null && session.trustsGrants();
  }

  int mostRequiredAcks() {
    return sessions.values().stream().mapToInt(s -> s.replicas.requiredAcks()).max().orElse(0);
  }

  void close() {
    closed = true;
    sessions.values().forEach(session -> session.end(shuttingDown));
  }
}
