package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.internal.redis.recovery.ClockBounds;
import dev.distlock.internal.redis.recovery.Confirmation;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.store.Ask;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One operation of {@code locks.lua}, and the future of its reply. */
final class ScriptOperation extends CompletableFuture<Object> {
  enum Verb {
    ACQUIRE,
    RENEW,
    RELEASE,
    RELEASE_AND_BAR,
    INSPECT,
    EVICT,
    PRUNE;

    private final String word = name().toLowerCase(Locale.ROOT);
  }

  final Verb verb;
  final LeaseRecord record;
  final long millis;

  /** Null unless the operation acquires. */
  final @Nullable Ask ask;

  /** Whether other operations go first. */
  final boolean routine;

  /** Set once its batch has been refused, as the cause may be another operation's key. */
  volatile boolean goesAlone;

  ScriptOperation(Verb verb, LeaseRecord record, long millis, @Nullable Ask ask, boolean routine) {
    this.verb = verb;
    this.record = record;
    this.millis = millis;
    this.ask = ask;
    this.routine = routine;
  }

  /** Adds the two arguments, which depend on the epoch in which the operation is sent. */
  void addArguments(List<byte[]> args, String node, RollReply roll, ClockBounds clock, long now) {
    int permits = record.owner.spec().shared() ? record.owner.spec().permits() : 0;
    String word = ask != null ? verb.word + ":" + ask.kind() : verb.word;
    long number =
        ask != null ? ask.number() : record.putBackCounter(verb == Verb.RENEW, roll, clock, now);
    args.add((word + " " + millis + " " + permits + " " + number).getBytes(UTF_8));
    args.add((node + ":" + record.owner.id() + record.stamp(roll, now)).getBytes(UTF_8));
  }

  /**
   * Brings the owner's record up to date with an answer that counts. The caller has the monitor of
   * the roll, so that no new epoch can overlook the answer.
   */
  void note(Map<Long, LeaseRecord> leases, long reply, Confirmation by, long now) {
    if (ask != null && reply > 0) {
      record.acquired(reply, by, now);
      leases.put(record.owner.id(), record);
    } else if (ask != null && ask.kind() == Ask.Kind.WAIT) {
      record.waits(ask.number(), by);
      leases.put(record.owner.id(), record);
    } else if (verb == Verb.RENEW && reply > 0) {
      record.renewed(millis, by);
    } else if (verb == Verb.RELEASE || verb == Verb.RELEASE_AND_BAR) {
      record.released(reply > 0, by);
      if (!record.matters(now)) {
        leases.remove(record.owner.id());
      }
    }
  }

  /** Returns whether this node would believe in a hold because of the reply. */
  boolean confirmsHold(Object reply) {
    return isYes(reply) && (verb == Verb.ACQUIRE || verb == Verb.RENEW);
  }

  boolean isWanted() {
    return ask == null || ask.wanted().getAsBoolean();
  }

  static boolean isYes(Object reply) {
    return reply instanceof Long number && number > 0;
  }
}
