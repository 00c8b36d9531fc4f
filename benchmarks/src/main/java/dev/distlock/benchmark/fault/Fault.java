package dev.distlock.benchmark.fault;

import static dev.distlock.benchmark.fault.service.Request.AFTER_READING;
import static dev.distlock.benchmark.fault.service.Request.IN_TRANSACTION;
import static dev.distlock.benchmark.fault.service.Request.PLAIN;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.benchmark.fault.service.Request;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import dev.distlock.testkit.SteppableClocks;
import java.time.Duration;
import java.util.List;
import java.util.Locale;

/** The rows of the fault tables. {@code docs/faults.md} describes each. */
public enum Fault {
  NONE,
  CALLERS_TRANSACTION,
  STALE_ENTITY,
  RESTART,
  RESTART_WITH_AOF,
  EVICTION,
  STALL,
  SLOW_NETWORK,
  FAILOVER,
  LAGGING_FAILOVER,
  PARTITION,
  SILENT_PARTITION,
  HOLDER_CUT_OFF,
  HOLDER_PAUSED,
  HOLDER_DIES,
  HOLDER_DIES_WITH_REDIS,
  HOLDER_LEAVES_BEFORE_RESTART,
  HOLDER_DIES_AMID_FLUSHES,
  NEW_PASSWORD_AND_STALL,
  /** Needs a C compiler. */
  CLOCK_STEPS_BACK;

  /** Seconds of work: enough to span a fault, and less than any contestant's lease. */
  private static final int WORK = 15;

  /** Plays this row, and returns an outcome for each contestant. */
  List<Outcome> play(Stage stage) throws InterruptedException {
    return switch (this) {
      case NONE -> healthy(stage, PLAIN, PLAIN);
      case CALLERS_TRANSACTION -> healthy(stage, IN_TRANSACTION, PLAIN);
      case STALE_ENTITY -> healthy(stage, PLAIN, AFTER_READING);
      case RESTART -> struck(stage, Fault::restart);
      case RESTART_WITH_AOF ->
          struck(stage, Fault::restart, "--appendonly", "yes", "--appendfsync", "always");
      case EVICTION ->
          struck(
              stage, Fault::fillCache, "--maxmemory", "16mb", "--maxmemory-policy", "volatile-lru");
      case STALL -> struck(stage, Fault::stall);
      case SLOW_NETWORK -> slowNetwork(stage);
      case FAILOVER -> failover(stage);
      case LAGGING_FAILOVER -> laggingFailover(stage);
      case PARTITION -> partition(stage, false);
      case SILENT_PARTITION -> partition(stage, true);
      case HOLDER_CUT_OFF -> cutOff(stage);
      case HOLDER_PAUSED -> paused(stage);
      case HOLDER_DIES -> struck(stage, redis -> stage.holders(Node::kill));
      case HOLDER_DIES_WITH_REDIS ->
          struck(
              stage,
              redis -> {
                stage.holders(Node::kill);
                restart(redis);
              });
      case HOLDER_LEAVES_BEFORE_RESTART -> leaving(stage);
      case HOLDER_DIES_AMID_FLUSHES -> flushes(stage);
      case NEW_PASSWORD_AND_STALL -> newPassword(stage);
      case CLOCK_STEPS_BACK -> clockStepsBack(stage);
    };
  }

  private static List<Outcome> healthy(Stage stage, Request holders, Request rivals) {
    try (RedisServer redis = RedisServer.start()) {
      stage.start(redis.springProperties());
      stage.hold(holders, 5);
      stage.sendRivals(rivals);
      return stage.finish();
    }
  }

  private interface Blow {
    void strike(RedisServer redis) throws InterruptedException;
  }

  private static List<Outcome> struck(Stage stage, Blow blow, String... redisArgs)
      throws InterruptedException {
    try (RedisServer redis = RedisServer.start(redisArgs)) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, WORK);
      blow.strike(redis);
      stage.sendRivals(PLAIN);
      return stage.finish();
    }
  }

  private static void restart(RedisServer redis) throws InterruptedException {
    redis.kill();
    SECONDS.sleep(1);
    redis.restart();
  }

  private static void stall(RedisServer redis) throws InterruptedException {
    redis.freeze();
    SECONDS.sleep(5);
    redis.thaw();
  }

  /** Writes 32 MB of cache entries. Slowly, since Redis tells their ages in whole seconds. */
  private static void fillCache(RedisServer redis) throws InterruptedException {
    String value = "x".repeat(64_000);
    for (int i = 0; i < 500; i++) {
      redis.commands().setex("cache:" + i, 600, value);
      MILLISECONDS.sleep(6);
    }
  }

  private static List<Outcome> slowNetwork(Stage stage) throws InterruptedException {
    try (RedisServer redis = RedisServer.start();
        FaultProxy network = FaultProxy.start(redis.port())) {
      stage.start(network.springProperties());
      stage.hold(PLAIN, WORK);
      network.delay(Duration.ofMillis(1_500));
      stage.sendRivals(PLAIN);
      SECONDS.sleep(10);
      network.heal();
      return stage.finish();
    }
  }

  private static List<Outcome> failover(Stage stage) throws InterruptedException {
    try (SentinelRedis redis = SentinelRedis.start(2, 3)) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, WORK);
      SECONDS.sleep(1); // The replicas get every lock.
      redis.killPrimary();
      stage.sendRivals(PLAIN);
      return stage.finish();
    }
  }

  private static List<Outcome> laggingFailover(Stage stage) throws InterruptedException {
    try (SentinelRedis redis = SentinelRedis.startBehindProxies(2, 3)) {
      stage.start(redis.springProperties());
      RedisServer primary = redis.primary();
      primary.proxy().partition(Team.NODE, true);
      stage.tryToHold(PLAIN, WORK);
      SECONDS.sleep(1);
      primary.kill();
      redis.awaitPrimaryOtherThan(primary);
      stage.sendRivals(PLAIN);
      return stage.finish();
    }
  }

  private static List<Outcome> partition(Stage stage, boolean silent) throws InterruptedException {
    try (SentinelRedis redis = SentinelRedis.startBehindProxies(2, 3)) {
      stage.start(redis.springProperties());
      RedisServer primary = redis.primary();
      primary.proxy().partition(Team.HOLDER, silent);
      stage.tryToHold(PLAIN, WORK);
      redis.awaitPrimaryOtherThan(primary);
      stage.sendRivals(PLAIN);
      SECONDS.sleep(20);
      primary.proxy().heal();
      return stage.finish();
    }
  }

  private static List<Outcome> cutOff(Stage stage) throws InterruptedException {
    try (RedisServer redis = RedisServer.start();
        FaultProxy network = FaultProxy.start(redis.port())) {
      stage.start(network.springProperties(), redis.springProperties());
      stage.hold(PLAIN, 45);
      network.blackHoleNew();
      network.blackHoleExisting();
      stage.sendRivals(PLAIN);
      SECONDS.sleep(40);
      network.heal();
      return stage.finish();
    }
  }

  private static List<Outcome> paused(Stage stage) throws InterruptedException {
    try (RedisServer redis = RedisServer.start()) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, WORK);
      stage.holders(node -> node.jvm().pause());
      stage.sendRivals(PLAIN);
      SECONDS.sleep(65); // Longer than every contestant's lease.
      stage.holders(node -> node.jvm().resume());
      return stage.finish();
    }
  }

  private static List<Outcome> leaving(Stage stage) throws InterruptedException {
    try (RedisServer redis = RedisServer.start()) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, 1);
      stage.dismissHolders();
      restart(redis);
      stage.sendRivals(PLAIN);
      return stage.finish();
    }
  }

  /** The flushes go on for longer than the wait for a dead node. */
  private static List<Outcome> flushes(Stage stage) throws InterruptedException {
    try (RedisServer redis = RedisServer.start()) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, WORK);
      stage.holders(Node::kill);
      redis.commands().flushdb();
      stage.sendRivals(PLAIN);
      for (int flush = 0; flush < 8; flush++) {
        SECONDS.sleep(5);
        redis.commands().flushdb();
      }
      return stage.finish();
    }
  }

  /** Open connections stay logged in, and new ones are refused until the change is undone. */
  private static List<Outcome> newPassword(Stage stage) throws InterruptedException {
    try (RedisServer redis = RedisServer.start("--requirepass", "old")) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, WORK);
      redis.commands().configSet("requirepass", "new");
      redis.freeze();
      MILLISECONDS.sleep(1_500);
      redis.thaw();
      stage.sendRivals(PLAIN);
      SECONDS.sleep(10);
      redis.commands().configSet("requirepass", "old");
      return stage.finish();
    }
  }

  /** The step comes during the wait for a holder that died with Redis. */
  private static List<Outcome> clockStepsBack(Stage stage) throws InterruptedException {
    try (RedisServer redis = SteppableClocks.forServersOf(RedisServer::start)) {
      stage.start(redis.springProperties());
      stage.hold(PLAIN, WORK);
      stage.holders(Node::kill);
      restart(redis);
      stage.sendRivals(PLAIN);
      SECONDS.sleep(5);
      redis.stepClock(Duration.ofMinutes(-10));
      return stage.finish();
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
