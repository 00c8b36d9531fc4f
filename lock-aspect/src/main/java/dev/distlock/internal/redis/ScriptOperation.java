package dev.distlock.internal.redis;

import dev.distlock.internal.redis.recovery.Confirmation;
import dev.distlock.internal.redis.recovery.LeaseRecord;
import dev.distlock.internal.redis.recovery.LeaseRecords;
import dev.distlock.internal.redis.recovery.StoredKey;
import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Owner;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** One operation of {@code locks.lua}, from when it is submitted until it has its reply. */
final class ScriptOperation {
  /** The header of {@code locks.lua} says what each does. */
  enum Verb {
    TRY("acquire:TRY"),
    WAIT("acquire:WAIT"),
    FOLLOW("acquire:FOLLOW"),
    RENEW("renew"),
    RELEASE("release"),
    RELEASE_AND_BAR("release_and_bar"),
    INSPECT("inspect"),
    EVICT("evict"),
    PRUNE("prune");

    private final String word;

    Verb(String word) {
      this.word = word;
    }

    String word() {
      return word;
    }

    boolean acquires() {
      return this == TRY || this == WAIT || this == FOLLOW;
    }

    /** Returns whether a yes makes this node rely on a hold. */
    boolean confirmsHold() {
      return acquires() || this == RENEW;
    }
  }

  /** Which operations a connection sends first. */
  enum Priority {
    /** A renewal that a commit or a grant depends on, which must wait behind no crowd of asks. */
    URGENT,
    NORMAL,
    /** No caller waits for it. */
    ROUTINE
  }

  private static final Owner NOBODY = new Owner(0, "", new LeaseSpec(false, 1, 1_000, 0));

  private final Verb verb;
  private final LeaseRecord record;
  private final long millis;
  private final Priority priority;
  private final int askNumber;
  private final BooleanSupplier wanted;
  private final CompletableFuture<Reply> reply = new CompletableFuture<>();
  private volatile boolean goesAlone;

  private ScriptOperation(
      Verb verb,
      LeaseRecord record,
      long millis,
      Priority priority,
      int askNumber,
      BooleanSupplier wanted) {
    this.verb = verb;
    this.record = record;
    this.millis = millis;
    this.priority = priority;
    this.askNumber = askNumber;
    this.wanted = wanted;
  }

  static ScriptOperation acquire(LeaseRecord record, long millis, Ask ask) {
    Verb verb =
        switch (ask.kind()) {
          case TRY -> Verb.TRY;
          case WAIT -> Verb.WAIT;
          case FOLLOW -> Verb.FOLLOW;
        };
    return new ScriptOperation(verb, record, millis, Priority.NORMAL, ask.number(), ask.wanted());
  }

  /** Returns a renewal or a release. */
  static ScriptOperation onHold(Verb verb, LeaseRecord record, long millis, Priority priority) {
    return new ScriptOperation(verb, record, millis, priority, 0, () -> true);
  }

  /** Returns an operation that has no owner. */
  static ScriptOperation onKey(Verb verb, StoredKey key, Priority priority) {
    return onHold(verb, new LeaseRecord(NOBODY, key), 0, priority);
  }

  Verb verb() {
    return verb;
  }

  LeaseRecord record() {
    return record;
  }

  int slot() {
    return record.slot();
  }

  long millis() {
    return millis;
  }

  Priority priority() {
    return priority;
  }

  int askNumber() {
    return askNumber;
  }

  boolean isWanted() {
    return wanted.getAsBoolean();
  }

  /** Its batch has been refused for good, but the cause may be another operation's key. */
  void isolate() {
    goesAlone = true;
  }

  boolean goesAlone() {
    return goesAlone;
  }

  /** Brings the owner's record up to date with a reply that counts. */
  void recordIn(LeaseRecords leases, Reply accepted, Confirmation by, long now) {
    if (verb.acquires() && accepted instanceof Reply.Numeric fence && fence.isYes()) {
      leases.acquired(record, fence.value(), by, now);
    } else if (verb == Verb.WAIT) {
      leases.waits(record, askNumber, by);
    } else if (verb == Verb.RENEW && accepted.isYes()) {
      record.renewed(millis, by);
    } else if (verb == Verb.RELEASE || verb == Verb.RELEASE_AND_BAR) {
      leases.released(record, accepted.isYes(), by, now);
    }
  }

  CompletableFuture<Reply> reply() {
    return reply;
  }

  void answer(Reply accepted) {
    reply.complete(accepted);
  }

  void fail(Throwable cause) {
    reply.completeExceptionally(cause);
  }
}
