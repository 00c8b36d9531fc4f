package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.distlock.internal.redis.recovery.ClockBounds;
import dev.distlock.internal.redis.recovery.Confirmation;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.redis.recovery.LeaseRecords;
import dev.distlock.internal.redis.recovery.RollReply;
import dev.distlock.internal.redis.recovery.StoredKey;
import dev.distlock.internal.store.Ask;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One operation of {@code locks.lua}, and the future of its reply. */
final class ScriptOperation extends CompletableFuture<Object> {
  enum Verb {
    ACQUIRE,
    ACQUIRE_OR_WAIT,
    ACQUIRE_ALONGSIDE,
    RENEW,
    RELEASE,
    RELEASE_AND_BAR,
    INSPECT,
    EVICT,
    PRUNE;

    private final String word = name().toLowerCase(Locale.ROOT);

    static Verb of(Ask ask) {
      return switch (ask.kind()) {
        case TRY -> ACQUIRE;
        case WAIT -> ACQUIRE_OR_WAIT;
        case FOLLOW -> ACQUIRE_ALONGSIDE;
      };
    }

    boolean acquires() {
      return this == ACQUIRE || this == ACQUIRE_OR_WAIT || this == ACQUIRE_ALONGSIDE;
    }

    boolean releases() {
      return this == RELEASE || this == RELEASE_AND_BAR;
    }
  }

  final Verb verb;
  final StoredKey key;
  final long millis;

  /** Null unless the operation acquires. */
  final @Nullable Ask ask;

  /** Whether other operations go first. */
  final boolean routine;

  /** Null if the operation has no owner. */
  final @Nullable LeaseRecord record;

  /** Set once its batch has been refused, as the cause may be another operation's key. */
  volatile boolean goesAlone;

  ScriptOperation(Ask ask, LeaseRecord record) {
    this(Verb.of(ask), record.key, record, record.owner.spec().initialMillis(), ask, false);
  }

  ScriptOperation(Verb verb, LeaseRecord record, long millis, boolean urgent) {
    this(verb, record.key, record, millis, null, !urgent);
  }

  ScriptOperation(Verb verb, StoredKey key) {
    this(verb, key, null, 0, null, verb == Verb.PRUNE);
  }

  private ScriptOperation(
      Verb verb,
      StoredKey key,
      @Nullable LeaseRecord record,
      long millis,
      @Nullable Ask ask,
      boolean routine) {
    this.verb = verb;
    this.key = key;
    this.record = record;
    this.millis = millis;
    this.ask = ask;
    this.routine = routine;
  }

  /** Adds the two arguments, which depend on the epoch in which the operation is sent. */
  void addArguments(List<byte[]> args, String node, RollReply roll, ClockBounds clock, long now) {
    int permits = 0;
    long number = 0;
    String value = "";
    if (record != null) {
      permits = record.owner.spec().shared() ? record.owner.spec().permits() : 0;
      number =
          ask != null ? ask.number() : record.putBackCounter(verb == Verb.RENEW, roll, clock, now);
      value = node + ":" + record.owner.id() + record.stamp(roll, now);
    }
    args.add((verb.word + " " + millis + " " + permits + " " + number).getBytes(UTF_8));
    args.add(value.getBytes(UTF_8));
  }

  /** Brings the owner's record up to date with an answer that counts. */
  void note(LeaseRecords leases, long reply, Confirmation by, long now) {
    if (record == null) {
      return;
    }
    if (verb.acquires() && reply > 0) {
      leases.acquired(record, reply, by, now);
    } else if (verb == Verb.ACQUIRE_OR_WAIT) {
      leases.waits(record, requireNonNull(ask).number(), by);
    } else if (verb == Verb.RENEW && reply > 0) {
      record.renewed(millis, by);
    } else if (verb.releases()) {
      leases.released(record, reply > 0, by, now);
    }
  }

  boolean isWanted() {
    return ask == null || ask.wanted().getAsBoolean();
  }

  static boolean isYes(Object reply) {
    return reply instanceof Long number && number > 0;
  }
}
