package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.RedisSettings;
import dev.distlock.internal.redis.client.Deployment;
import dev.distlock.internal.store.LeaseSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One seed's story of restarts, flushes, evictions and failovers. The engines, stores and scripts
 * are the real ones, and learn only what a real node could.
 *
 * <p>It keeps clear of what the manual calls unsafe: a node joins only while the others can hear of
 * it, and a replaced primary is not named for long.
 */
final class RecoverySchedule {
  private static final List<String> KEYS = List.of("a", "b", "c", "d", "e", "f");
  private static final long SESSION = 10_000 * MS;
  private static final long SPAN = 30_000 * MS;
  private static final int LONG_LEASE_MILLIS = 15_000;

  /** What goes wrong. The milder the story, the more is promised. */
  private enum Story {
    /** Only Redis fails, so no holder may lose its lock. */
    GENTLE,
    /** Redis forgets once, beside a node that ignores the roll. */
    MIXED_FLEET,
    /** Redis forgets just after a node has joined. */
    NEWCOMERS,
    /** A replaced primary lingers, and nodes with short leases stay on it or come back. */
    SPLIT_BRAIN,
    STORMY
  }

  private record Node(
      int id, NodeClock clock, ModelDriver driver, RedisLockStore store, LockEngine engine) {
    @Override
    public String toString() {
      return "node " + id;
    }
  }

  private final Timeline time = new Timeline();
  private final Verdict verdict = new Verdict(time);
  private final Dice dice;
  private final Story story;
  private final ModelDeployment redis;
  private final RecoveryRules rules;
  private final List<Node> nodes = new ArrayList<>();
  private final Map<ModelServer, ModelData> snapshots = new HashMap<>();
  private int founders;
  private long quietUntil;
  private long forgotAt = -SPAN;

  RecoverySchedule(long seed, LuaRunner lua) {
    dice = new Dice(seed);
    redis = new ModelDeployment(time, dice, lua);
    story =
        dice.oneOf(
            List.of(
                Story.GENTLE,
                redis.kind == Deployment.Kind.CLUSTER ? Story.STORMY : Story.MIXED_FLEET,
                Story.NEWCOMERS,
                redis.hasReplicas ? Story.SPLIT_BRAIN : Story.STORMY,
                Story.STORMY,
                Story.STORMY));
    rules = new RecoveryRules(time, verdict, story == Story.GENTLE);
  }

  RecoverySchedule traced() {
    time.printTrace();
    return this;
  }

  /** Returns how many calls were served. */
  long run() {
    time.trace(story, redis);
    founders = dice.between(1, 3);
    for (int i = 0; i < founders; i++) {
      join();
    }
    time.at(3_000 * MS, this::strike);
    if (story == Story.MIXED_FLEET) {
      time.at(2_000 * MS, this::lockAsReleaseOneDoes);
    }
    time.runFor(SPAN);
    nodes.forEach(node -> node.driver.slow = 0);
    time.runFor(2 * LONG_LEASE_MILLIS * MS + 3_000 * MS);
    checkProgress();
    verdict.pronounce();
    return rules.served();
  }

  private Node join() {
    NodeClock clock =
        new NodeClock(time, dice, dice.oneOf(-NodeClock.MAX_DRIFT_PPM, 0, NodeClock.MAX_DRIFT_PPM));
    ModelDriver driver = new ModelDriver(redis, dice, clock, verdict);
    var settings =
        new RedisSettings("lock:", Duration.ofNanos(World.TIMEOUT), Duration.ofNanos(SESSION), 0);
    var store = new RedisLockStore(nodes.size() + "@host:abc", driver, settings, clock);
    Node node =
        new Node(
            nodes.size(), clock, driver, store, new LockEngine(store, clock, settings.timeout()));
    nodes.add(node);
    time.trace(node, "joins");
    call(node);
    return node;
  }

  private void call(Node node) {
    if (time.now() >= SPAN) {
      return;
    }
    boolean shared = dice.percent(30);
    var spec =
        new LeaseSpec(
            shared,
            shared ? dice.oneOf(2, Integer.MAX_VALUE) : 1,
            someLease(),
            dice.oneOf(0, 0, 0, 0, 0, 3_000));
    boolean busy = story != Story.NEWCOMERS || (node.id >= founders && dice.percent(70));
    long work = dice.upTo(busy ? dice.oneOf(5, 300, 3_000, LONG_LEASE_MILLIS) : 50);
    node.engine
        .acquire(List.of(dice.oneOf(KEYS)), spec, dice.oneOf(0, 0, 1_500) * MS)
        .thenAccept(
            holds ->
                node.clock.at(
                    node.clock.now() + work, rules.served(node, node.clock, holds.get(0), spec)));
    node.clock.at(node.clock.now() + dice.upTo(600), () -> call(node));
  }

  private int someLease() {
    return switch (story) {
      case SPLIT_BRAIN -> dice.oneOf(600, 2_000, LONG_LEASE_MILLIS);
      case STORMY -> dice.oneOf(2_000, LONG_LEASE_MILLIS, LONG_LEASE_MILLIS);
      default -> LONG_LEASE_MILLIS;
    };
  }

  // Faults.

  private void strike() {
    if (time.now() >= SPAN - 3_000 * MS) {
      return;
    }
    switch (story) {
      case GENTLE, MIXED_FLEET -> strikeRedis();
      case NEWCOMERS -> joinIfOthersCanHear(4_000 * MS);
      case SPLIT_BRAIN -> splitBrain();
      case STORMY -> {
        if (dice.percent(55)) {
          strikeRedis();
        }
        strikeNode();
      }
    }
    if (story == Story.STORMY) {
      time.after(dice.upTo(dice.oneOf(300, 2_000, 9_000)), this::strike);
    } else if (story != Story.MIXED_FLEET) {
      time.after(7_000 * MS + dice.upTo(3_000), this::strike);
    }
  }

  private void splitBrain() {
    int shard = dice.between(0, redis.primaries.size() - 1);
    List<ModelServer> before = List.copyOf(redis.primaries);
    time.trace(before.get(shard), "is replaced");
    redis.promote(shard, 25_000 * MS, 0);
    if (dice.percent(50)) {
      dice.oneOf(nodes)
          .driver
          .cut(
              server -> server == null || !before.contains(server), dice.oneOf(5_000, 16_000) * MS);
    }
    for (int i = dice.between(2, 12); i > 0; i--) {
      time.after(dice.upTo(2_500), dice.oneOf(nodes).driver::dropConnections);
    }
  }

  private void strikeRedis() {
    int shard = dice.between(0, redis.primaries.size() - 1);
    ModelServer server = redis.primaries.get(shard);
    boolean othersAgree =
        redis.kind != Deployment.Kind.CLUSTER || time.now() - forgotAt > 3_000 * MS;
    int fault =
        dice.between(0, redis.hasReplicas && story != Story.MIXED_FLEET && othersAgree ? 6 : 2);
    if (!server.alive) {
      return;
    }
    time.trace(server, "is struck by fault", fault);
    forgotAt = time.now();
    if (fault == 0 && (story == Story.STORMY || redis.kind != Deployment.Kind.CLUSTER)) {
      long offset = server.data.offset;
      server.data = new ModelData();
      server.data.offset = offset;
    } else if (fault <= 2) {
      redis.restart(
          shard,
          fault == 2 ? snapshots.getOrDefault(server, new ModelData()).copy() : new ModelData(),
          dice.upTo(900));
    } else {
      redis.promote(shard, dice.oneOf(0, 2_000, 25_000) * MS, dice.oneOf(0, 0, -3_000_000));
    }
    time.after(1_000 * MS + dice.upTo(2_000), this::ageData);
  }

  /** Prepares the next fault: a snapshot to go back to, a replica that lags, or evicted keys. */
  private void ageData() {
    for (ModelServer server : redis.primaries) {
      snapshots.put(server, server.data.copy());
      server.stallReplica(dice.oneOf(0, 0, 6_000) * MS);
      if (server.evicts) {
        time.trace(server, "evicts");
        server.evicted += server.data.evict(dice);
      }
    }
  }

  private void strikeNode() {
    Node node = dice.oneOf(nodes);
    long nanos = dice.oneOf(800, 3_000, 8_000, 16_000) * MS;
    int fault = dice.between(0, 9);
    if (fault >= 8) {
      joinIfOthersCanHear(nanos);
      return;
    } else if (time.now() < quietUntil) {
      return;
    }
    time.trace(node, "is struck by fault", fault, "for", nanos / MS, "ms");
    List<ModelServer> before = List.copyOf(redis.primaries);
    switch (fault) {
      case 0, 1 -> node.driver.cut(server -> true, nanos);
      case 2, 3 -> node.driver.cut(server -> server == null || !before.contains(server), nanos);
      case 4 -> node.clock.pause(nanos);
      case 5 -> node.driver.slow = dice.oneOf(3, 15);
      default -> end(node, fault == 6);
    }
  }

  /** The first node stays, to remember the fences. */
  private void end(Node node, boolean crashes) {
    if (node.id > 0 && crashes) {
      node.clock.crash();
    } else if (node.id > 0 && node.clock.isRunning()) {
      rules.forget(node);
      node.store.signOff();
      time.after(50 * MS, node.clock::crash);
    }
  }

  /** The newcomer may be cut off, and Redis struck, as soon as it could have a lock. */
  private void joinIfOthersCanHear(long cutNanos) {
    boolean allHear =
        nodes.stream()
            .allMatch(
                node ->
                    node.clock.isDead()
                        || (node.clock.isRunning()
                            && !node.driver.isCut()
                            && node.driver.slow == 0));
    if (allHear && nodes.size() < 5 && time.now() - forgotAt > 4_000 * MS) {
      Node newcomer = join();
      quietUntil = time.now() + 2_500 * MS;
      time.after(
          dice.upTo(dice.oneOf(400, 1_500)),
          () -> {
            newcomer.driver.cut(server -> true, cutNanos);
            strikeRedis();
          });
    }
  }

  /** Takes a free key and frees it at once. Like every acquisition, that raises the counter. */
  private void lockAsReleaseOneDoes() {
    ModelServer server = redis.primaries.get(0);
    String key = dice.oneOf(KEYS);
    if (server.alive
        && dice.percent(30)
        && server.run(List.of("GET", "lock:" + key)) == null
        && !server.evicts) {
      server.run(
          List.of(
              "SET", "lock:" + (char) 0xFF + "fence", Long.toString(server.micros() + 1_000_000)));
      rules.takenByOldNode(key, forgotAt >= 0);
    }
    if (time.now() < 6_000 * MS) {
      time.after(dice.upTo(200), this::lockAsReleaseOneDoes);
    }
  }

  private void checkProgress() {
    for (Node node : nodes) {
      if (!node.clock.isDead()) {
        var all = node.engine.acquire(KEYS, new LeaseSpec(false, 1, LONG_LEASE_MILLIS, 0), 0);
        time.runFor(World.TIMEOUT + 100 * MS);
        verdict.require(
            !all.isCompletedExceptionally(),
            "locks flow once all is well",
            node,
            all.handle((holds, failure) -> failure).join());
        all.thenAccept(holds -> holds.forEach(Hold::release));
        time.runFor(100 * MS);
      }
    }
  }
}
