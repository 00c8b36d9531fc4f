package dev.distlock.chaos;

import static dev.distlock.chaos.Nemesis.Fault.CRASH_PRIMARY;
import static dev.distlock.chaos.Nemesis.Fault.CRASH_THEN_SWITCH;
import static dev.distlock.chaos.Nemesis.Fault.CUT_CONNECTIONS;
import static dev.distlock.chaos.Nemesis.Fault.FREEZE_PRIMARY;
import static dev.distlock.chaos.Nemesis.Fault.KILL_WORKER;
import static dev.distlock.chaos.Nemesis.Fault.PAUSE_WORKER;
import static dev.distlock.chaos.Nemesis.Fault.SWITCH_PRIMARY;

import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import io.lettuce.core.KillArgs;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Causes the faults, one after another.
 *
 * <p>A failover keeps a lock only if the promoted replica had acknowledged it. So there is one
 * replica, and a replaced primary is brought back as that replica before the next fault.
 */
final class Nemesis {

  enum Fault {
    PAUSE_WORKER,
    KILL_WORKER,
    CUT_CONNECTIONS,
    FREEZE_PRIMARY,
    CRASH_PRIMARY,
    SWITCH_PRIMARY,
    CRASH_THEN_SWITCH
  }

  /** Dealt in a shuffled order, so that even a short run meets every kind. */
  private static final List<Fault> DECK =
      List.of(
          PAUSE_WORKER,
          PAUSE_WORKER,
          PAUSE_WORKER,
          PAUSE_WORKER,
          PAUSE_WORKER,
          CUT_CONNECTIONS,
          CUT_CONNECTIONS,
          CUT_CONNECTIONS,
          FREEZE_PRIMARY,
          FREEZE_PRIMARY,
          KILL_WORKER,
          CRASH_PRIMARY,
          SWITCH_PRIMARY,
          CRASH_THEN_SWITCH);

  static final int DECK_SIZE = DECK.size();

  private final SentinelRedis redis;
  private final Fleet fleet;
  private final Random random;
  private final List<Fault> hand = new ArrayList<>();
  private final Map<Fault, Integer> caused = new EnumMap<>(Fault.class);

  Nemesis(SentinelRedis redis, Fleet fleet, long seed) {
    this.redis = redis;
    this.fleet = fleet;
    this.random = new Random(seed);
  }

  void strike() throws InterruptedException {
    if (hand.isEmpty()) {
      hand.addAll(DECK);
      Collections.shuffle(hand, random);
    }
    Fault fault = hand.remove(hand.size() - 1);
    switch (fault) {
      case PAUSE_WORKER -> pauseWorker();
      case KILL_WORKER -> fleet.killAndReplace(random.nextInt(Fleet.SIZE));
      case CUT_CONNECTIONS -> cutConnections();
      case FREEZE_PRIMARY -> freezePrimary();
      case CRASH_PRIMARY -> redis.revive(redis.killPrimary());
      case SWITCH_PRIMARY -> switchPrimary();
      case CRASH_THEN_SWITCH -> crashThenSwitch();
    }
    caused.merge(fault, 1, Integer::sum);
  }

  Map<Fault, Integer> caused() {
    return caused;
  }

  /** From just under a lease to well over. */
  private void pauseWorker() throws InterruptedException {
    ChildJvm worker = fleet.worker(random.nextInt(Fleet.SIZE));
    worker.pause();
    Thread.sleep(ChaosTest.LEASE_MILLIS * random.nextInt(70, 250) / 100);
    worker.resume();
  }

  private void cutConnections() {
    RedisServer primary = redis.primary();
    primary.commands().clientKill(KillArgs.Builder.typeNormal());
    primary.commands().clientKill(KillArgs.Builder.typePubsub());
  }

  /** For up to a lease and a half, which is less than the sentinel's patience. */
  private void freezePrimary() throws InterruptedException {
    RedisServer primary = redis.primary();
    primary.freeze();
    Thread.sleep(ChaosTest.LEASE_MILLIS * random.nextInt(20, 150) / 100);
    primary.thaw();
  }

  /** The old primary goes on taking writes for up to two seconds. */
  private void switchPrimary() throws InterruptedException {
    RedisServer old = redis.primary();
    redis.failover();
    Thread.sleep(random.nextInt(2_000));
    redis.demote(old);
  }

  /** Workers go without a replica for a while. It then returns, and is promoted at once. */
  private void crashThenSwitch() throws InterruptedException {
    RedisServer crashed = redis.killPrimary();
    Thread.sleep(random.nextInt(500, 1_500));
    redis.revive(crashed);
    switchPrimary();
  }
}
