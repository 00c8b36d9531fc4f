package dev.distlock.internal.redis.recovery;

import static dev.distlock.internal.redis.recovery.Timing.AWAY;
import static dev.distlock.internal.redis.recovery.Timing.BEAT_GAP;
import static dev.distlock.internal.redis.recovery.Timing.FRESH;
import static dev.distlock.internal.redis.recovery.Timing.LEAST_PAUSE;
import static dev.distlock.internal.redis.recovery.Timing.NAMING_LAG;
import static dev.distlock.internal.redis.recovery.Timing.NEVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Until when this node may rely on its holds, and until when it must suppose that an absent node
 * does. Both count on the monotonic clock, and each is safe only because of the other.
 *
 * <p>An absent node keeps its deadline from one epoch to the next, or repeated flushes would stop
 * locks for ever. So it must not come back, extend its leases and vanish again unseen. Those who
 * wait for it therefore look at least every {@link Timing#BEAT_GAP}, and a node that has been away
 * extends nothing until it has been back for longer than that.
 */
final class Deadlines {
  private static final long NOT_YET = Long.MAX_VALUE / 2;

  /** Since when a node has been awaited, and when it can no longer rely on any hold. */
  private record Absence(long since, long deadline) {}

  private final Map<String, Absence> absences = new HashMap<>();

  /** After this, plus the naming lag, no node can confirm an earlier server as the primary. */
  private long solePrimaryFrom = NOT_YET;

  /**
   * A node that has been away does not renew its session before this, so that those who wait for it
   * see it.
   */
  private long mayRenewSessionFrom = NEVER;

  /** The last time since then that the server was confirmed as the primary. */
  private long sessionRenewedAt = NEVER;

  /** The next epoch may be on another server, or in another roll, with nothing to show it. */
  void loseTrack() {
    mayRenewSessionFrom = NOT_YET;
  }

  /** Takes the last reply of the previous epoch, and the first of the next. */
  void enter(@Nullable RollReply last, long lastSentAt, RollReply first, long now) {
    boolean moved = last != null && !last.server().equals(first.server());
    if (moved || now - lastSentAt > AWAY || lastSentAt < mayRenewSessionFrom) {
      mayRenewSessionFrom = now + LEAST_PAUSE;
    }
    Set<String> stillAbsent = new HashSet<>();
    if (last == null || moved || first.isInfoDenied()) {
      solePrimaryFrom = NOT_YET;
    } else if (now - lastSentAt < BEAT_GAP) {
      last.awaited().stream()
          .filter(RollReply.Entry::keepsDeadline)
          .forEach(node -> stillAbsent.add(node.name()));
    }
    absences.keySet().retainAll(stillAbsent);
    // A node that was absent for less would not know it, and could extend its leases at once.
    absences.values().removeIf(absence -> lastSentAt - absence.since < AWAY + AWAY / 10);
  }

  /** Only time on a server that is known to be the primary counts against an absent node. */
  void primaryConfirmed(RollReply reply, Duration dnsCache, long sentAt, long now) {
    if (sentAt >= mayRenewSessionFrom) {
      sessionRenewedAt = Math.max(sessionRenewedAt, sentAt);
    }
    // The roll's age spares a node that starts during the wait from beginning it again.
    long since = now - MILLISECONDS.toNanos(reply.ageMillis());
    solePrimaryFrom =
        Math.min(solePrimaryFrom, since + (reply.mayHaveBeenPromoted() ? dnsCache.toNanos() : 0));
    for (RollReply.Entry node : reply.awaited()) {
      long session = MILLISECONDS.toNanos(node.sessionMillis());
      long deadline = Math.max(since, solePrimaryFrom) + NAMING_LAG + session + session / 100;
      absences.putIfAbsent(node.name(), new Absence(since, deadline));
    }
  }

  /** This node relies on no hold for longer than its session time after this. */
  long sessionRenewedAt() {
    return sessionRenewedAt;
  }

  /**
   * Returns whether nobody can acquire on an earlier primary any more. Until then an absent node
   * could take a key there that has expired, so restoring it here must not extend its lease.
   */
  boolean isSolePrimaryAt(long confirmedAt) {
    return confirmedAt > solePrimaryFrom + NAMING_LAG + FRESH;
  }

  /** Names those whose deadline has passed, as {@code roll.lua} expects. */
  String overdue(List<RollReply.Entry> awaited, long now) {
    return awaited.stream()
        .filter(node -> nanosLeft(node, now) <= 0)
        .map(node -> node.name() + "/")
        .collect(joining(" "));
  }

  long secondsLeft(List<RollReply.Entry> awaited, long now) {
    long nanos = awaited.stream().mapToLong(node -> nanosLeft(node, now)).reduce(0, Math::max);
    return NANOSECONDS.toSeconds(nanos) + 1;
  }

  private long nanosLeft(RollReply.Entry node, long now) {
    Absence absence = absences.get(node.name());
    return absence != null
        ? absence.deadline - now
        : NAMING_LAG + MILLISECONDS.toNanos(node.sessionMillis());
  }

  void giveUpOn(String node) {
    absences.put(node, new Absence(NEVER, NEVER));
  }
}
