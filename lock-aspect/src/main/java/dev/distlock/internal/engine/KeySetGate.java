package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/**
 * Lets requests for several keys make their first try in turn, a few at a time. Under overload they
 * then queue here, where they hold nothing and giving up is free. Behind the gate, each key of a
 * request that gives up has been taken for nothing, and must be freed as well.
 *
 * <p>While callers are giving up in line, the newest goes first. The oldest is about to give up
 * too, and serving it would waste the try.
 *
 * <p>The gate refuses nobody. A request that has queued for too long enters without room, since
 * those ahead of it may all be waiting for a failed primary that it does not need.
 */
final class KeySetGate {

  /** A try that waits for a distant or failed primary must not keep the others out. */
  private static final long LONGEST_STAY = MILLISECONDS.toNanos(25);

  /** As many keys as a connection carries at once, beside their releases. */
  private static final int ROOM = 1024;

  /** For this long after a caller has given up in line, others are expected to. */
  private static final long IMPATIENCE = MILLISECONDS.toNanos(100);

  private final Clock clock;

  @GuardedBy("this")
  private final NavigableMap<Long, KeySetRequest> line = new TreeMap<>();

  @GuardedBy("this")
  private long tickets;

  @GuardedBy("this")
  private long impatientUntil;

  @GuardedBy("this")
  private long room = ROOM;

  KeySetGate(Clock clock) {
    this.clock = clock;
  }

  KeySetRequest pass(KeySetRequest request) {
    synchronized (this) {
      if (room <= 0) {
        long ticket = tickets++;
        line.put(ticket, request);
        Alarm limit = clock.after(request.longestDelay(), () -> admit(ticket));
        request.answer().whenComplete((holds, failure) -> ended(ticket, limit));
        return request;
      }
      room -= request.size();
    }
    start(request);
    return request;
  }

  private synchronized void ended(long ticket, Alarm limit) {
    limit.cancel();
    if (line.remove(ticket) != null) {
      impatientUntil = clock.now() + IMPATIENCE;
    }
  }

  synchronized boolean isIdle() {
    return room >= ROOM;
  }

  /** Lets everyone in, while the timer still takes alarms. */
  void remove() {
    widen(Integer.MAX_VALUE);
  }

  private void start(KeySetRequest request) {
    CompletableFuture<Boolean> tried = clock.timeout(LONGEST_STAY);
    tried.thenRun(() -> widen(request.size()));
    request.start().thenRun(() -> tried.complete(true));
  }

  private synchronized void widen(int keys) {
    room += keys;
    while (room > 0 && !line.isEmpty()) {
      admit(clock.now() < impatientUntil ? line.lastKey() : line.firstKey());
    }
  }

  /** The timer starts it: a try that ends at once would otherwise recurse down the line. */
  private synchronized void admit(long ticket) {
    KeySetRequest request = line.remove(ticket);
    if (request != null) {
      room -= request.size();
      clock.after(0, () -> start(request));
    }
  }
}
