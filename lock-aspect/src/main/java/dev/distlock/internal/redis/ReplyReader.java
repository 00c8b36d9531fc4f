package dev.distlock.internal.redis;

import dev.distlock.internal.redis.ScriptOperation.Verb;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides what becomes of each operation of a batch, given what came back. It changes nothing.
 *
 * <p>Two mistakes would be unsafe: to accept a hold from a Redis that may have lost another's, and
 * to report as refused an operation that may have run.
 */
final class ReplyReader {
  private static final String UNTRUSTED =
      "the answer came from a Redis that may have lost locks, or been replaced";

  /** How far this node relies on the server, at the moment when the reply is read. */
  enum Trust {
    /** The batch's epoch has ended, or is in doubt. */
    NONE,
    /** Existing holds may be confirmed or ended, but no new one may begin. */
    EXISTING_HOLDS,
    FULL
  }

  /** What becomes of one operation. */
  sealed interface Outcome {
    record Accept(Reply reply) implements Outcome {}

    record Fail(StoreFault fault) implements Outcome {}

    /** It has had no effect, and its cause has been removed. */
    record Resend() implements Outcome {}

    /** It has had no effect. In a batch of its own it will show whether it was the cause. */
    record ResendAlone() implements Outcome {}
  }

  /**
   * The decisions on one batch.
   *
   * @param outcomes one for each operation
   * @param faults what the connection must react to
   */
  record Reading(List<Outcome> outcomes, List<StoreFault> faults) {}

  private final boolean driverResends;

  /** Takes whether the driver may run a command twice without our knowing. */
  ReplyReader(boolean driverResends) {
    this.driverResends = driverResends;
  }

  /** Reads the failure of the batch's own call. */
  Reading callFailed(int size, Throwable failure) {
    if (RedisErrors.isMissingScript(failure)) {
      return new Reading(Collections.nCopies(size, new Outcome.Resend()), List.of());
    }
    StoreFault fault = RedisErrors.ofCall(failure);
    boolean mayBeOneKeysFault = fault.kind() == Kind.PERMANENT && size > 1;
    Outcome outcome = mayBeOneKeysFault ? new Outcome.ResendAlone() : refused(fault);
    return new Reading(Collections.nCopies(size, outcome), List.of(fault));
  }

  /** The batch has run, but the call after it did not find the roll as this node knew it. */
  Reading rollCheckFailed(int size, Throwable failure) {
    StoreFault fault = RedisErrors.ofCall(failure);
    Outcome outcome = new Outcome.Fail(fault.as(Kind.IN_DOUBT));
    return new Reading(Collections.nCopies(size, outcome), List.of(fault));
  }

  /**
   * Reads the batch's replies.
   *
   * @param tooFewReplicas the fault, if fewer replicas than required have acknowledged the batch
   */
  Reading answered(BatchReply batch, Trust trust, @Nullable StoreFault tooFewReplicas) {
    List<Verb> verbs = batch.verbs();
    List<Reply> replies = batch.replies();
    List<Outcome> outcomes = new ArrayList<>(verbs.size());
    List<StoreFault> faults = new ArrayList<>(0);
    for (int i = 0; i < verbs.size(); i++) {
      if (replies.get(i) instanceof Reply.Failed failed) {
        StoreFault fault = RedisErrors.ofReply(failed.error());
        faults.add(fault);
        // The roll has been checked since, so the slot is merely new, and its counter may start.
        boolean newSlot = fault.code() == Code.NO_COUNTER && trust != Trust.NONE;
        outcomes.add(newSlot ? new Outcome.Resend() : refused(fault));
      } else {
        outcomes.add(ran(verbs.get(i), replies.get(i), trust, tooFewReplicas));
      }
    }
    if (trust == Trust.NONE) {
      faults.add(untrusted(Kind.REFUSED));
    }
    return new Reading(outcomes, faults);
  }

  private static Outcome ran(
      Verb verb, Reply reply, Trust trust, @Nullable StoreFault tooFewReplicas) {
    boolean confirmsHold = verb.confirmsHold() && reply.isYes();
    boolean beginsHold = confirmsHold && verb.acquires();
    if (trust == Trust.NONE || (beginsHold && trust != Trust.FULL)) {
      return new Outcome.Fail(untrusted(Kind.IN_DOUBT));
    } else if (confirmsHold && tooFewReplicas != null) {
      return new Outcome.Fail(tooFewReplicas);
    }
    return new Outcome.Accept(reply);
  }

  /** If the driver resends, a refusal may be that of a second copy, and the first may have run. */
  private Outcome refused(StoreFault fault) {
    boolean mayHaveRun = driverResends && fault.kind() == Kind.REFUSED;
    return new Outcome.Fail(mayHaveRun ? fault.as(Kind.IN_DOUBT) : fault);
  }

  private static StoreFault untrusted(Kind kind) {
    return new StoreFault(kind, Code.RECOVERY, UNTRUSTED, null);
  }
}
