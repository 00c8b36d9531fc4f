package dev.distlock.internal.redis.recovery;

import static dev.distlock.internal.redis.recovery.Timing.FRESH;
import static dev.distlock.internal.redis.recovery.Timing.LEAST_PAUSE;
import static dev.distlock.internal.redis.recovery.Timing.NEVER;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.redis.recovery.Enrolment.Standing;
import dev.distlock.internal.redis.recovery.RollReply.Entry;
import dev.distlock.internal.redis.recovery.RollReply.Replicas;
import dev.distlock.internal.redis.recovery.RollReply.RollList;
import dev.distlock.internal.redis.recovery.RollReply.Witnesses;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/**
 * What this node knows of one primary's roll, and so which of its answers count.
 *
 * <p>Whenever Redis may have forgotten, a new <em>epoch</em> begins, closed. It opens when every
 * node on the <em>roll</em> has put its locks back, or can no longer believe in them.
 *
 * <p>This class only decides. Others send the heartbeats, and put the locks back. Its monitor also
 * guards its {@link Enrolment}, {@link Deadlines} and {@link ServerClock}.
 */
public final class RollMembership {
  /** Where this node is in its present epoch. */
  private enum Phase {
    PUTTING_BACK,
    /** Each of its locks has been confirmed in this epoch, or is no longer believed in. */
    SETTLED,
    /** Redis may have forgotten with no sign in the roll. The next heartbeat ends the epoch. */
    DOUBTING,
    /** As doubting, but the epoch and the list are those of another shard's roll. */
    INHERITED
  }

  private final String node;
  private final Duration sessionTime;
  private final Duration dnsCache;

  @GuardedBy("this")
  private final Deadlines deadlines = new Deadlines();

  @GuardedBy("this")
  private final ServerClock serverClock = new ServerClock();

  @GuardedBy("this")
  private Enrolment enrolment = new Enrolment(Standing.JOINING);

  @GuardedBy("this")
  private @Nullable RollReply roll;

  @GuardedBy("this")
  private long heardAt = NEVER;

  @GuardedBy("this")
  private RollList list = new RollList("", "", 0, "");

  @GuardedBy("this")
  private long listReadAt = NEVER;

  @GuardedBy("this")
  private int uncheckedMoves;

  // What belongs to the present epoch.
  @GuardedBy("this")
  private Phase phase = Phase.PUTTING_BACK;

  @GuardedBy("this")
  private long vouchedAt = NEVER;

  @GuardedBy("this")
  private long pauseEndsAt;

  @GuardedBy("this")
  private final long[] counters = new long[ClusterSlotHashUtil.SLOT_COUNT];

  /** Takes how long this JVM may go on finding a replaced primary under its host name. */
  public RollMembership(String node, Duration sessionTime, Duration dnsCache) {
    this.node = node;
    this.sessionTime = sessionTime;
    this.dnsCache = dnsCache;
    Arrays.fill(counters, 1);
  }

  /** Returns the membership of a new shard, which takes over some of this one's slots. */
  @SuppressWarnings("GuardedBy") // No other thread has the successor yet.
  public synchronized RollMembership successor() {
    RollMembership next = new RollMembership(node, sessionTime, dnsCache);
    next.roll = roll;
    next.phase = Phase.INHERITED;
    // Versions of two rolls do not compare.
    next.list = new RollList("inherited " + node, list.epoch(), list.version(), list.nodes());
    next.listReadAt = listReadAt;
    next.heardAt = heardAt;
    next.enrolment = new Enrolment(enrolment.standing());
    next.deadlines.loseTrack();
    return next;
  }

  /** Returns the arguments of {@code roll.lua}, for a heartbeat that is sent at once. */
  public synchronized List<String> request(long now) {
    heardAt = heardAt == NEVER ? now : heardAt; // A new node's silence counts from here.
    if (now >= Clock.deadline(heardAt, sessionTime.toMillis())) {
      enrolment.startAgain(); // It may have been struck off.
    }
    if (enrolment.standing() == Standing.ABOUT_TO_LEAVE) {
      enrolment = new Enrolment(Standing.LEAVING);
    }
    boolean answers = phase == Phase.SETTLED && roll != null && !roll.open();
    Map<String, Object> me = new LinkedHashMap<>();
    me.put("verb", enrolment.isLeaving() ? "leave" : "beat");
    me.put("node", node);
    me.put("session", "0" + sessionTime.toMillis());
    me.put("epoch", epoch());
    me.put("beats", roll == null ? 0 : roll.beats());
    me.put("phase", phase);
    me.put("paused", now >= pauseEndsAt);
    me.put("vouched", isVouched(now));
    me.put("overdue", deadlines.overdue(awaited(), now));
    me.put("enrolled", isEnrolled());
    me.put("since", enrolment.since());
    me.put("clock", serverClock.fenceBound(now));
    me.put("latest", serverClock.latest(now));
    me.put("lineage", list.lineage());
    me.put("listEpoch", list.epoch());
    me.put("listVersion", list.version());
    me.put("list", answers || enrolment.isLeaving() ? list.nodes() : "");
    me.put("replicated", roll != null && roll.replicas() != Replicas.NONE);
    return me.entrySet().stream()
        .flatMap(pair -> Stream.of(pair.getKey(), pair.getValue()))
        .map(word -> word instanceof Boolean yes ? (yes ? "1" : "0") : word.toString())
        .toList();
  }

  /** Takes the reply to a heartbeat. Replies come in the order of their requests. */
  public synchronized void heard(RollReply reply, long sentAt, long now) {
    if (!isIn(reply.epoch())) {
      enter(reply, now);
    } else if (reply.joined()) {
      enrolment.startAgain();
    }
    if (!serverClock.read(reply, roll, sentAt, now)) {
      doubt();
    }
    roll = reply;
    heardAt = sentAt;
    if (reply.open()) {
      list = reply.list().nodes().isEmpty() ? list : reply.list();
      listReadAt = sentAt;
    }
    enrolment.heard(reply, now);
    enrolIfKnown(reply, now);
  }

  @GuardedBy("this")
  private void enter(RollReply first, long now) {
    deadlines.enter(roll, heardAt, first, now);
    // Whoever joined since so recent a reading has not been enrolled yet, and need not be awaited.
    boolean listIsCurrent = roll != null && roll.open() && now - listReadAt < LEAST_PAUSE;
    pauseEndsAt = listIsCurrent ? now : now + LEAST_PAUSE;
    phase = Phase.PUTTING_BACK;
    vouchedAt = NEVER;
    Arrays.fill(counters, 1);
    if (!isEnrolled() || first.open()) {
      enrolment.startAgain();
    }
  }

  /** The server that gave this reply was still the primary after the request was sent. */
  public synchronized void vouched(RollReply reply, long sentAt, long now) {
    if (isIn(reply.epoch()) && !isDoubting()) {
      vouchedAt = Math.max(vouchedAt, sentAt);
      deadlines.vouched(reply, dnsCache, sentAt, now);
      enrolIfKnown(requireNonNull(roll), now);
    }
  }

  @GuardedBy("this")
  private void enrolIfKnown(RollReply reply, long now) {
    boolean unwitnessed = reply.witnesses() == Witnesses.TOO_FEW && enrolment.isOverdue(now);
    if (unwitnessed && reply.server().isEmpty() && enrolment.standing() == Standing.JOINING) {
      doubt(); // Without INFO, only a node that was here before can tell whether the data is old.
    } else {
      enrolment.advanceIfKnown(reply, vouchedAt, now);
    }
  }

  /** From now on each heartbeat signs off. Nobody on this node may believe in a lock any more. */
  public synchronized void leave() {
    enrolment = enrolment.isLeaving() ? enrolment : new Enrolment(Standing.ABOUT_TO_LEAVE);
  }

  public synchronized boolean hasLeft() {
    return enrolment.standing() == Standing.LEFT;
  }

  /** Without {@code INFO}, a new connection may lead to another server unnoticed. */
  public synchronized void reconnected() {
    if (roll != null && roll.server().isEmpty()) {
      deadlines.loseTrack();
      doubt();
    }
  }

  /** Stops all operations, and ends the epoch at the next heartbeat. */
  public synchronized void doubt() {
    phase = isDoubting() ? phase : Phase.DOUBTING;
  }

  public synchronized boolean isDoubting() {
    return phase == Phase.DOUBTING || phase == Phase.INHERITED;
  }

  /**
   * Slots have come from another shard. Returns whether all operations now stop until {@link
   * #moveChecked}. A new shard needs no check, as it begins an epoch anyway.
   */
  public synchronized boolean slotsArrived(long fenceBound) {
    serverClock.sawFence(fenceBound);
    uncheckedMoves += phase == Phase.INHERITED ? 0 : 1;
    return phase != Phase.INHERITED;
  }

  public synchronized void moveChecked() {
    uncheckedMoves--;
  }

  public synchronized void settled(String epoch) {
    phase = phase == Phase.PUTTING_BACK && isIn(epoch) ? Phase.SETTLED : phase;
  }

  public synchronized boolean isSettled() {
    return phase == Phase.SETTLED;
  }

  /** Returns the present epoch; empty until the first heartbeat is answered. */
  public synchronized String epoch() {
    return roll == null ? "" : roll.epoch();
  }

  public boolean isIn(String epoch) {
    return epoch().equals(epoch);
  }

  public synchronized boolean isVouched(long now) {
    return now - vouchedAt < FRESH;
  }

  public synchronized boolean isEnrolled() {
    return enrolment.standing() == Standing.ENROLLED;
  }

  /** While this is false, a key may be missing that nobody could put back yet. */
  public synchronized boolean admitsOperations() {
    return !isDoubting() && uncheckedMoves == 0;
  }

  public synchronized boolean admitsAcquisitions(long now) {
    return roll != null
        && roll.open()
        && admitsOperations()
        && isEnrolled()
        && isVouched(now)
        && trustedUntil() > now + FRESH;
  }

  /** Returns the latest instant to which a confirmation in this epoch may extend a belief. */
  public synchronized long trustedUntil() {
    boolean open = roll != null && roll.open();
    boolean extend = open ? vouchedAt != NEVER : deadlines.isSolePrimaryAt(vouchedAt);
    return extend ? Clock.deadline(deadlines.countedVouch(), sessionTime.toMillis()) : NEVER;
  }

  /** Notes a slot's fence counter, as a script of this epoch left it. */
  public synchronized void sawCounter(int slot, long counter) {
    serverClock.sawFence(counter);
    counters[slot] = counter;
  }

  /** Returns the least that the slot's counter can be. A missing one may have been flushed. */
  public synchronized long leastCounter(int slot) {
    return counters[slot];
  }

  /** Returns what a script needs to know of the server's clock. */
  public synchronized ClockBounds clockBounds(long now) {
    return serverClock.bounds(now);
  }

  /** Returns null until the first heartbeat is answered. */
  public synchronized @Nullable RollReply roll() {
    return roll;
  }

  public synchronized List<String> nodes() {
    return Entry.allOf(list.nodes()).stream().map(Entry::name).toList();
  }

  public synchronized List<Entry> awaited() {
    return roll == null ? List.of() : roll.awaited();
  }

  /** Returns the seconds until the last awaited node is given up. */
  public synchronized long secondsLeft(long now) {
    return deadlines.secondsLeft(awaited(), now);
  }

  /** Waits no longer for the node. Returns whether it was awaited. */
  public synchronized boolean giveUpOn(String absent) {
    boolean awaited = awaited().stream().anyMatch(entry -> entry.name().equals(absent));
    if (awaited) {
      deadlines.giveUpOn(absent);
    }
    return awaited;
  }
}
