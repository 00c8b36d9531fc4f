package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Lets requests for several keys make their first try a few at a time. Under overload they then
 * queue here, where they hold nothing and giving up is free. Past the gate, each key of a request
 * that gives up has been taken for nothing, and must be freed as well.
 *
 * <p>While queued callers are giving up, the newest goes first. The oldest is about to give up too,
 * and serving it would waste the try.
 *
 * <p>The gate refuses nobody. A request that has queued for too long enters without room, since
 * those ahead of it may all be waiting for a failed primary that it does not need.
 */
final class KeySetGate {

  /** In keys: as many as a connection carries at once, beside their releases. */
  private static final int ROOM = 1024;

  /** A try takes up room for at most this long, or a failed primary would keep the others out. */
  private static final long LONGEST_TRY_NANOS = MILLISECONDS.toNanos(25);

  /** For this long after a queued caller has given up, others are expected to. */
  private static final long NEWEST_FIRST_NANOS = MILLISECONDS.toNanos(100);

  private final Clock clock;
  private final long longestDelayNanos;

  /** By ticket, and so in arrival order. */
  @GuardedBy("this")
  private final NavigableMap<Long, KeySetRequest> queued = new TreeMap<>();

  @GuardedBy("this")
  private long nextTicket;

  @GuardedBy("this")
  private long newestFirstUntil;

  /** Negative after a request has entered with more keys than there was room for. */
  @GuardedBy("this")
  private long room = ROOM;

  KeySetGate(Clock clock, long timeoutNanos) {
    this.clock = clock;
    longestDelayNanos = timeoutNanos / 4; // The rest is left for the store's answer.
  }

  /** Starts the request: on this thread if there is room, or else later on the timer's. */
  void enter(KeySetRequest request) {
    synchronized (this) {
      if (room <= 0) {
        enqueue(request);
        return;
      }
      room -= request.size();
    }
    start(request);
  }

  synchronized boolean isIdle() {
    return room >= ROOM;
  }

  /** Lets everyone in, from now on. Call it while the timer still takes alarms. */
  void openForGood() {
    addRoom(Integer.MAX_VALUE);
  }

  private synchronized void enqueue(KeySetRequest request) {
    long ticket = nextTicket++;
    queued.put(ticket, request);
    Alarm longestDelay = clock.after(longestDelayNanos, () -> letIn(ticket));
    request.answer().whenComplete((holds, failure) -> requestEnded(ticket, longestDelay));
  }

  private synchronized void requestEnded(long ticket, Alarm longestDelay) {
    longestDelay.cancel();
    boolean gaveUpWhileQueued = queued.remove(ticket) != null;
    if (gaveUpWhileQueued) {
      newestFirstUntil = clock.now() + NEWEST_FIRST_NANOS;
    }
  }

  /** The timeout is set first, so that a try that throws gives its room back too. */
  private void start(KeySetRequest request) {
    CompletableFuture<Boolean> tried = clock.timeout(LONGEST_TRY_NANOS);
    tried.thenRun(() -> addRoom(request.size()));
    request.start().thenRun(() -> tried.complete(true));
  }

  private synchronized void addRoom(int keys) {
    room += keys;
    while (room > 0 && !queued.isEmpty()) {
      letIn(clock.now() < newestFirstUntil ? queued.lastKey() : queued.firstKey());
    }
  }

  /** The timer starts it: a try that ends at once would otherwise recurse down the whole queue. */
  private synchronized void letIn(long ticket) {
    KeySetRequest request = queued.remove(ticket);
    if (request != null) {
      room -= request.size();
      clock.after(0, () -> start(request));
    }
  }
}
