package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.redis.RollReply.Replicas;
import dev.distlock.internal.redis.RollReply.RollList;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What this node knows of one primary's roll, and so which of its answers count.
 *
 * <p>The holders are the record. Whenever Redis may have forgotten, nobody gets a new lock until
 * every node has put its own locks back, or can no longer believe in them.
 *
 * <ul>
 *   <li>The <em>roll</em> lists the live nodes, and each node remembers the list.
 *   <li>A missing roll, or one written by another server, begins a new <em>epoch</em>, closed. It
 *       opens when every remembered node has put its locks back and <em>answered</em>. Epochs are
 *       numbered, and a node never returns to an earlier one.
 *   <li>An absent node is given up after its session time. That is safe because no belief outlasts
 *       a <em>vouch</em> by that much: a heartbeat on a server that was known to be the primary.
 *   <li>A node takes no lock until it is <em>enrolled</em>: until others can know of it.
 * </ul>
 *
 * <p>This class only decides. {@link Heartbeat} sends, and {@link LeaseRecords} puts back.
 */
final class RollMembership {
  /** An acquisition counts only this soon after a vouch. */
  private static final long FRESH = SECONDS.toNanos(3);

  /** How long a replaced primary may still be vouched for. As in roll.lua. */
  private static final long NAMING_LAG = SECONDS.toNanos(3);

  /** Within this time every live node sends a heartbeat. As in roll.lua. */
  private static final long LEAST_PAUSE = MILLISECONDS.toNanos(1100);

  private static final long NEVER = Long.MIN_VALUE / 2;

  private final String node;
  private final Duration sessionTime;

  // Guarded by this. What lasts from one epoch to the next:
  private @Nullable RollReply roll;
  private RollList list = RollList.NONE;
  private long listReadAt = NEVER;
  private long heardAt = NEVER;
  private long fenceClock;
  private long highestFence;
  private boolean enrolled;

  // Guarded by this. What belongs to the present epoch:
  private boolean listIsCurrent;
  private boolean settled;
  private boolean doubted;
  private boolean inherited;
  private long vouchedAt = NEVER;
  private long extendingFrom = NEVER;
  private @Nullable Sighting joined;
  private @Nullable Sighting listed;
  private final Map<Integer, Long> lastFences = new HashMap<>();

  private record Sighting(RollReply reply, long at) {}

  RollMembership(String node, Duration sessionTime) {
    this.node = node;
    this.sessionTime = sessionTime;
  }

  /** Returns the membership of a new shard, which takes over some of this one's slots. */
  synchronized RollMembership successor() {
    RollMembership next = new RollMembership(node, sessionTime);
    next.roll = roll;
    next.doubted = true;
    next.inherited = true;
    // Versions of two rolls do not compare.
    next.list = new RollList("inherited " + node, list.epoch(), list.version(), list.nodes());
    next.listReadAt = listReadAt;
    next.heardAt = heardAt;
    next.fenceClock = fenceClock;
    next.highestFence = highestFence;
    next.enrolled = enrolled;
    return next;
  }

  /** Returns the arguments of {@code roll.lua}. */
  synchronized List<byte[]> request(String verb, long now) {
    enrolAgainIfSilentUntil(now);
    boolean answers = settled && roll != null && !roll.open();
    return Stream.of(
            "verb",
            verb,
            "node",
            node,
            "session",
            sessionTime.toMillis(),
            "epoch",
            roll == null ? "" : roll.epoch(),
            "beats",
            roll == null ? 0 : roll.beats(),
            "doubts",
            doubted,
            "inherits",
            inherited,
            "answers",
            answers,
            "vouched",
            isVouched(now),
            "enrolled",
            enrolled,
            "since",
            listed == null ? 0 : listed.reply.list().version(),
            "clock",
            fenceBound(now),
            "lineage",
            list.lineage(),
            "listEpoch",
            list.epoch(),
            "listVersion",
            list.version(),
            "list",
            answers || verb.equals("leave") ? list.nodes() : "",
            "listIsCurrent",
            listIsCurrent,
            "replicated",
            roll != null && roll.replicas() != Replicas.NONE)
        .map(word -> word instanceof Boolean yes ? (yes ? "1" : "0") : word.toString())
        .map(word -> word.getBytes(UTF_8))
        .toList();
  }

  /** No fence is ahead of the clock that made it, so this also covers those of dead nodes. */
  private long fenceBound(long now) {
    long elapsed = fenceClock == 0 ? 0 : NANOSECONDS.toMicros(now - listReadAt);
    return Math.max(highestFence + 1, fenceClock + elapsed + elapsed / 50);
  }

  /** Takes the reply to a heartbeat. Replies come in the order of their requests. */
  synchronized void heard(RollReply reply, long sentAt, long now) {
    enrolAgainIfSilentUntil(sentAt); // The request may have been made long before it was sent.
    if (!isIn(reply.epoch())) {
      enter(reply, now);
    } else if (reply.joined()) {
      enrolAgain();
    }
    roll = reply;
    heardAt = sentAt;
    joined = joined != null ? joined : new Sighting(reply, now);
    if (reply.open()) {
      list = reply.list().nodes().isEmpty() ? list : reply.list();
      listReadAt = sentAt;
      fenceClock = reply.clock();
      listed = listed != null ? listed : new Sighting(reply, now);
    }
    enrolIfKnown(now);
  }

  private void enter(RollReply epoch, long now) {
    // Whoever joined since so recent a reading has not been enrolled yet.
    listIsCurrent = roll != null && roll.open() && now - listReadAt < LEAST_PAUSE;
    settled = false;
    doubted = false;
    inherited = false;
    vouchedAt = NEVER;
    extendingFrom = NEVER;
    lastFences.clear();
    if (!enrolled || epoch.open()) {
      enrolAgain();
    }
  }

  private void enrolAgainIfSilentUntil(long instant) {
    if (instant >= Clock.deadline(heardAt, sessionTime.toMillis())) {
      enrolAgain(); // It may have been struck off.
    }
  }

  private void enrolAgain() {
    enrolled = false;
    joined = null;
    listed = null;
  }

  /** The server that gave this reply was still the primary after the request was sent. */
  synchronized void vouched(RollReply reply, long sentAt, long now) {
    if (isIn(reply.epoch())) {
      vouchedAt = Math.max(vouchedAt, sentAt);
      // Until then an absent node may still be acquiring on the old primary, where keys expire.
      if (MILLISECONDS.toNanos(reply.ageMillis()) > NAMING_LAG + FRESH) {
        extendingFrom = vouchedAt;
      }
      enrolIfKnown(now);
    }
  }

  private void enrolIfKnown(long now) {
    if (enrolled || roll == null || joined == null || listed == null) {
      return;
    }
    boolean nodesKnow = roll.witnesses().equals("all");
    if (roll.witnesses().equals("few") && now - listed.at > LEAST_PAUSE) {
      // Without INFO, only a node that was here before can tell whether the data is old.
      doubted |= roll.replicas() == Replicas.UNKNOWN;
      nodesKnow = roll.replicas() != Replicas.UNKNOWN;
    }
    boolean replicasKnow =
        switch (roll.replicas()) {
          case NONE -> true;
          case PRESENT -> roll.acknowledged() > joined.reply.offset();
          case MISSING -> vouchedAt - joined.at > NAMING_LAG;
          case UNKNOWN -> vouchedAt - joined.at > LEAST_PAUSE * 3 / 4;
        };
    enrolled = roll.witnesses().equals("veteran") || (nodesKnow && replicasKnow);
  }

  /** Without {@code INFO}, a new connection may lead to another server unnoticed. */
  synchronized void reconnected() {
    doubted |= roll != null && roll.replicas() == Replicas.UNKNOWN;
  }

  /** Ends an open epoch at the next heartbeat. */
  synchronized void doubt() {
    doubted |= roll != null && roll.open();
  }

  /** Every lock of this node has been confirmed in this epoch, or is no longer believed in. */
  synchronized void settled(String epoch) {
    settled |= isIn(epoch);
  }

  synchronized boolean isSettled() {
    return settled;
  }

  synchronized boolean isIn(String epoch) {
    return roll != null && roll.epoch().equals(epoch);
  }

  synchronized boolean isVouched(long now) {
    return now - vouchedAt < FRESH;
  }

  synchronized boolean isEnrolled() {
    return enrolled;
  }

  synchronized boolean admitsAcquisitions(long now) {
    return roll != null && roll.open() && enrolled && isVouched(now);
  }

  /** Returns the latest instant to which a confirmation in this epoch may extend a belief. */
  synchronized long trustedUntil() {
    return Clock.deadline(
        roll != null && roll.open() ? vouchedAt : extendingFrom, sessionTime.toMillis());
  }

  synchronized void sawCounter(int slot, long counter) {
    highestFence = Math.max(highestFence, counter);
    lastFences.put(slot, counter);
  }

  /**
   * Returns the least that the slot's fence counter can be. A missing one may have been flushed.
   */
  synchronized long lastFence(int slot) {
    return lastFences.getOrDefault(slot, 1L);
  }

  /** Returns null until the first heartbeat is answered. */
  synchronized @Nullable RollReply roll() {
    return roll;
  }

  synchronized List<String> nodes() {
    return list.names();
  }
}
