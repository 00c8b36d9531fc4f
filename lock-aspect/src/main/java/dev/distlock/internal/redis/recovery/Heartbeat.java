package dev.distlock.internal.redis.recovery;

import static dev.distlock.internal.redis.recovery.Timing.AWAY;
import static dev.distlock.internal.redis.recovery.Timing.BEAT_GAP;
import static dev.distlock.internal.redis.recovery.Timing.HURRIED_GAP;
import static dev.distlock.internal.redis.recovery.Timing.PATIENT_GAP;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Keeps this node on the roll over one connection: it beats, and answers each new epoch. */
public final class Heartbeat {
  /** The connection's side of a heartbeat. */
  public interface Line {
    /** Runs {@code roll.lua}. If the connection ends, it may never finish. */
    CompletableFuture<TimedReply> call(List<String> args);

    /** Takes a reply that the membership has already taken, and the one before it. */
    void heard(@Nullable RollReply before, RollReply reply, long sentAt);

    /** Returns whether to try again soon. */
    boolean failed(Throwable failure);

    /** Completes with whether every hold has been confirmed or revoked. */
    CompletableFuture<Boolean> putBack();
  }

  /** A script's reply, and when its request was sent. */
  public record TimedReply(long sentAt, List<Object> values) {}

  private enum State {
    RESTING,
    BEATING,
    /** Another heartbeat is wanted as soon as this one is answered. */
    BEATING_AGAIN,
    STOPPED
  }

  private final RollMembership membership;
  private final Line line;
  private final Clock clock;
  private final AtomicBoolean settling = new AtomicBoolean();

  @GuardedBy("this")
  private State state = State.RESTING;

  @GuardedBy("this")
  private Alarm nextBeat = Alarm.NONE;

  @GuardedBy("this")
  private CompletableFuture<Boolean> present = completedFuture(false);

  @GuardedBy("this")
  private CompletableFuture<Boolean> next = new CompletableFuture<>();

  public Heartbeat(RollMembership membership, Line line, Clock clock) {
    this.membership = membership;
    this.line = line;
    this.clock = clock;
  }

  /**
   * Beats now, or as soon as the heartbeat under way is answered. Completes with whether that new
   * heartbeat was answered.
   */
  public CompletableFuture<Boolean> beat() {
    CompletableFuture<Boolean> answered;
    CompletableFuture<TimedReply> sent;
    long began = clock.now();
    synchronized (this) {
      if (state != State.RESTING) {
        state = state == State.STOPPED ? state : State.BEATING_AGAIN;
        return next;
      }
      state = State.BEATING;
      nextBeat.cancel();
      answered = present = next;
      next = new CompletableFuture<>();
      sent = line.call(membership.request(began));
    }
    sent.thenApply(reply -> began + heard(RollReply.of(reply.values()), reply.sentAt(), answered))
        .exceptionally(failure -> clock.now() + (line.failed(failure) ? PATIENT_GAP : BEAT_GAP))
        .whenComplete(
            (instant, bug) -> {
              beatAt(bug == null ? instant : began + BEAT_GAP);
              answered.complete(false);
            });
    return answered;
  }

  private synchronized void beatAt(long instant) {
    if (state != State.STOPPED) {
      nextBeat = clock.at(state == State.BEATING ? instant : clock.now(), this::beat);
      state = State.RESTING;
    }
  }

  /** Sends a last heartbeat, whose reply is not read. */
  public void stopAfterOneMore() {
    stop();
    line.call(membership.request(clock.now()));
  }

  /** Callers hold monitors, so those who await a heartbeat are told on the timer. */
  public synchronized void stop() {
    state = State.STOPPED;
    nextBeat.cancel();
    var unanswered = List.of(present, next);
    clock.at(clock.now(), () -> unanswered.forEach(answered -> answered.complete(false)));
  }

  /** Returns the gap to the next heartbeat. */
  private long heard(RollReply reply, long sentAt, CompletableFuture<Boolean> answered) {
    RollReply before;
    synchronized (this) {
      if (state == State.STOPPED) {
        return 0; // A late reply must not overrule those on the next connection.
      }
      before = membership.roll();
      membership.heard(reply, sentAt, clock.now());
    }
    line.heard(before, reply, sentAt);
    answered.complete(true);
    if (!membership.isSettled()) {
      settle(reply.epoch());
    }
    boolean listChanged = !reply.list().nodes().isEmpty();
    if (listChanged || membership.isDoubting()) {
      return 0; // A node that joins or leaves is waiting to be known, or our own callers are.
    } else if (reply.open() && membership.isEnrolled() && membership.isSettled()) {
      return membership.admitsAcquisitions(clock.now()) ? BEAT_GAP : PATIENT_GAP;
    }
    // A large fleet in a hurry would keep Redis busy.
    long hurried = Math.max(HURRIED_GAP, MILLISECONDS.toNanos(membership.nodes().size()));
    boolean stalled = !reply.open() && MILLISECONDS.toNanos(reply.ageMillis()) > AWAY;
    return stalled ? Math.max(hurried, PATIENT_GAP) : hurried;
  }

  /** Puts this node's locks back, and then answers the roll. */
  private void settle(String epoch) {
    if (settling.compareAndSet(false, true)) {
      line.putBack()
          .whenComplete(
              (complete, failure) -> {
                settling.set(false);
                if (failure == null && complete) {
                  membership.settled(epoch);
                  beat();
                }
              });
    }
  }
}
