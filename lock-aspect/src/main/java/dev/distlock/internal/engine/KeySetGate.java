package dev.distlock.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.distlock.internal.store.Clock;
import dev.distlock.internal.store.Clock.Alarm;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/**
 * Lets requests for several keys make their first try in turn, a few at a time. Under overload they
 * then queue here, where they hold nothing and giving up is free. Behind the gate, each key of a
 * request that gives up has been taken for nothing, and must be freed as well.
 */
final class KeySetGate {

  /** A try that waits for a distant or failed primary must not keep the others out. */
  private static final long LONGEST_STAY = MILLISECONDS.toNanos(25);

  private final Clock clock;

  @GuardedBy("this")
  private final Queue<KeySetRequest> line = new ArrayDeque<>();

  /** How many more keys may enter: at first, as many as a connection carries beside releases. */
  @GuardedBy("this")
  private long room = 1024;

  KeySetGate(Clock clock) {
    this.clock = clock;
  }

  KeySetRequest pass(KeySetRequest request) {
    synchronized (this) {
      if (room <= 0) {
        request.limitQueueing();
        line.add(request);
        return request;
      }
      room -= request.size();
    }
    start(request);
    return request;
  }

  /** Lets everyone in, while the timer still takes alarms. */
  void remove() {
    widen(Integer.MAX_VALUE);
  }

  private void start(KeySetRequest request) {
    CompletableFuture<?> tried = request.start().copy();
    Alarm overstay = clock.at(clock.now() + LONGEST_STAY, () -> tried.complete(null));
    tried.thenRun(
        () -> {
          overstay.cancel();
          widen(request.size());
        });
  }

  /** The timer starts the next: a try that ends at once would otherwise recurse down the line. */
  private synchronized void widen(int keys) {
    room += keys;
    while (room > 0 && !line.isEmpty()) {
      KeySetRequest next = line.remove();
      if (!next.isDone()) {
        room -= next.size();
        clock.at(clock.now(), () -> start(next));
      }
    }
  }
}
