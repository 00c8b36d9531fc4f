package dev.distlock.internal.redis;

import static java.lang.System.Logger.Level.WARNING;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.internal.store.LockStore;
import dev.distlock.internal.store.Owner;
import dev.distlock.internal.store.TurnNotice;
import java.lang.management.ManagementFactory;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Keeps locks in Redis. Each call is one operation of {@code locks.lua}. */
public final class RedisLockStore implements LockStore {

  private static final System.Logger LOG = System.getLogger(RedisLockStore.class.getName());

  /**
   * How to use Redis.
   *
   * @param replicaAcks empty for "one, where the primary has a replica"
   */
  public record Settings(String keyPrefix, Duration timeout, OptionalInt replicaAcks) {

    /** Half the timeout, which leaves the time to try again on a new connection. */
    Duration attemptTimeout() {
      return timeout.dividedBy(2);
    }
  }

  private final String node = newNodeName();
  private final Settings settings;
  private final RedisDriver driver;
  private final KeyLayout layout;
  private final Primaries primaries;
  private final TurnChannel turns;

  /**
   * Connects, so that the first call need not. Redis may be down.
   *
   * @throws IllegalStateException if the driver cannot give what the settings ask for
   */
  public static RedisLockStore open(
      RedisConnectionFactory factory, Settings settings, Clock clock, ThreadFactory threads) {
    RedisDriver driver = RedisDriver.of(factory, settings.attemptTimeout(), threads);
    RedisLockStore store = new RedisLockStore(driver, settings, clock);
    store.warmUp();
    if (!driver.canAwaitReplicas() && store.requiredAcks() > 0) {
      store.close();
      throw new IllegalStateException(ReplicaPolicy.UNSUPPORTED);
    }
    return store;
  }

  RedisLockStore(RedisDriver driver, Settings settings, Clock clock) {
    this.settings = settings;
    this.driver = driver;
    layout = new KeyLayout(settings.keyPrefix(), driver.isCluster());
    primaries = new Primaries(driver, layout, settings, clock);
    turns = new TurnChannel(driver, node, layout, clock);
  }

  private static String newNodeName() {
    String pidAtHost = ManagementFactory.getRuntimeMXBean().getName().replaceAll("\\s", "_");
    return pidAtHost + ":" + HexFormat.of().toHexDigits(new SecureRandom().nextLong());
  }

  private void warmUp() {
    try {
      driver
          .refreshRoutes()
          .thenCompose(routes -> inspect(""))
          .get(settings.timeout().toMillis(), MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      String cause = Objects.requireNonNullElse(e.getMessage(), "no answer yet");
      LOG.log(WARNING, "Locks are unavailable until Redis answers: " + cause);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns how many replicas must acknowledge a lock now; in a cluster, the most on any shard. */
  public int requiredAcks() {
    return settings.replicaAcks().orElseGet(primaries::mostRequiredAcks);
  }

  @Override
  public CompletableFuture<OptionalLong> acquire(Owner owner, int ask, boolean join) {
    return submit(
        join ? Verb.ACQUIRE_OR_WAIT : Verb.ACQUIRE,
        owner,
        owner.spec().initialMillis(),
        ask,
        reply -> {
          long fence = (Long) reply;
          if (fence == 0 && join) {
            turns.ensureListening();
          } else if (fence > 0 && ask > 1) {
            turns.wonByAsking();
          }
          return fence > 0 ? OptionalLong.of(fence) : OptionalLong.empty();
        });
  }

  @Override
  public CompletableFuture<Boolean> renew(Owner owner, long millis) {
    return submit(Verb.RENEW, owner, millis, 0, ScriptOperation::isYes);
  }

  @Override
  public CompletableFuture<Boolean> release(Owner owner, long keepMillis, boolean barLateAsks) {
    Verb verb = barLateAsks ? Verb.RELEASE_AND_BAR : Verb.RELEASE;
    if (!driver.mayResend()) {
      return submit(verb, owner, keepMillis, 0, ScriptOperation::isYes);
    }
    // The second copy of a release finds no hold, so its answer proves nothing. A renewal's does.
    return renew(owner, Math.max(owner.spec().leaseMillis(), keepMillis))
        .exceptionally(unknown -> true)
        .thenCompose(held -> submit(verb, owner, keepMillis, 0, reply -> held));
  }

  @Override
  public void onTurn(Consumer<TurnNotice> listener) {
    turns.listen(listener, key -> primaries.trustsGrants(layout.slot(layout.lock(key))));
  }

  @Override
  public boolean announcesTurns() {
    return turns.isListening();
  }

  @Override
  public CompletableFuture<Optional<KeyStatus>> inspect(String key) {
    return submit(
        new ScriptOperation<>(layout, key, Verb.INSPECT, "", 0, 0, 0, RedisLockStore::holding));
  }

  @Override
  public CompletableFuture<Boolean> evict(String key) {
    return submit(
        new ScriptOperation<>(layout, key, Verb.EVICT, "", 0, 0, 0, ScriptOperation::isYes));
  }

  @Override
  public void close() {
    turns.close();
    primaries.close();
    driver.close();
  }

  private <T> CompletableFuture<T> submit(
      Verb verb, Owner owner, long millis, int ask, Function<Object, T> decoder) {
    int permits = owner.spec().shared() ? owner.spec().permits() : 0;
    String value = node + ":" + owner.id();
    return submit(
        new ScriptOperation<>(layout, owner.key(), verb, value, millis, permits, ask, decoder));
  }

  private <T> CompletableFuture<T> submit(ScriptOperation<T> operation) {
    primaries.submit(operation);
    return operation;
  }

  private static Optional<KeyStatus> holding(Object reply) {
    if (!(reply instanceof List<?> fields)) {
      return Optional.empty();
    }
    return Optional.of(
        new KeyStatus(
            ScriptOperation.isYes(fields.get(0)),
            fields.stream().skip(3).map(LuaScript::text).toList(),
            (Long) fields.get(1),
            ((Long) fields.get(2)).intValue()));
  }
}
