package dev.distlock.simulation;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.PriorityQueue;
import java.util.function.Consumer;

/** True time, in nanoseconds, and the events that are to come. One thread runs them all. */
final class Timeline {

  static final long MS = 1_000_000;

  private record Event(long instant, long number, Runnable task) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      int byTime = Long.compare(instant, other.instant);
      return byTime != 0 ? byTime : Long.compare(number, other.number);
    }
  }

  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private Runnable audit = () -> {};
  private Consumer<Object[]> trace = words -> {};
  private long now;
  private long scheduled;

  long now() {
    return now;
  }

  void at(long instant, Runnable task) {
    events.add(new Event(Math.max(instant, now), scheduled++, task));
  }

  void after(long nanos, Runnable task) {
    at(now + nanos, task);
  }

  /** Sets a check for the last moment of each gap between events, when most has expired. */
  void auditWith(Runnable audit) {
    this.audit = audit;
  }

  void runFor(long nanos) {
    long end = now + nanos;
    while (!events.isEmpty() && events.peek().instant <= end) {
      long next = events.peek().instant;
      if (next - 10 > now) {
        now = next - 10;
        audit.run();
      }
      Event event = events.remove();
      now = event.instant;
      event.task.run();
    }
    now = end;
  }

  boolean isOver() {
    return events.isEmpty();
  }

  void printTrace() {
    trace =
        words ->
            System.out.printf(
                "%10.3f ms  %s%n",
                (double) now / MS, Arrays.stream(words).map(String::valueOf).collect(joining(" ")));
  }

  void trace(Object... words) {
    trace.accept(words);
  }
}
