package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Lets requests for several keys make their first try in turn, a few at a time. Under overload they
 * then queue here, where they hold nothing and giving up is free. Behind the gate, each key of a
 * request that gives up has been taken for nothing, and must be freed as well.
 *
 * <p>The gate refuses nobody. A request that has queued for too long enters without room, since
 * those ahead of it may all be waiting for a failed primary that it does not need.
 */
final class KeySetGate {

  /** A try that waits for a distant or failed primary must not keep the others out. */
  private static final long LONGEST_STAY = MILLISECONDS.toNanos(25);

  /** As many keys as a connection carries at once, beside their releases. */
  private static final int ROOM = 1024;

  private final Clock clock;

  @GuardedBy("this")
  private final Map<KeySetRequest, Alarm> line = new LinkedHashMap<>();

  @GuardedBy("this")
  private long room = ROOM;

  KeySetGate(Clock clock) {
    this.clock = clock;
  }

  KeySetRequest pass(KeySetRequest request) {
    synchronized (this) {
      if (room <= 0) {
        line.put(request, clock.after(request.longestDelay(), () -> admit(request)));
        return request;
      }
      room -= request.size();
    }
    start(request);
    return request;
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
      admit(line.keySet().iterator().next());
    }
  }

  /** The timer starts it: a try that ends at once would otherwise recurse down the line. */
  private synchronized void admit(KeySetRequest request) {
    Alarm limit = line.remove(request);
    if (limit != null) {
      limit.cancel();
      room -= request.size();
      clock.after(0, () -> start(request));
    }
  }
}
