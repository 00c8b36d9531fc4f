package dev.distlock.simulation;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.simulation.World.Node;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** One request for a lock, and what has become of it. Instants are true time. */
final class Call {

  /** Longer than any schedule's faults and work together: such a call must be served. */
  static final long PATIENT = 100_000 * Timeline.MS;

  enum State {
    WAITING,
    HOLDING,
    OVER
  }

  final int number;
  final Node node;
  final List<String> keys;
  final LeaseSpec terms;
  final long waitNanos;
  final long arrivedAt;

  State state = State.WAITING;
  List<Hold> holds = List.of();
  long overAt;
  boolean metOthers;
  boolean passedOver;
  final Set<Node> overtakenBy = new HashSet<>();

  Call(int number, Node node, List<String> keys, LeaseSpec terms, long waitNanos, long arrivedAt) {
    this.number = number;
    this.node = node;
    this.keys = keys;
    this.terms = terms;
    this.waitNanos = waitNanos;
    this.arrivedAt = arrivedAt;
  }

  boolean isOpen() {
    return state != State.OVER && !node.clock().isDead();
  }

  boolean waitsOnlyFor(String key) {
    return isOpen() && state == State.WAITING && keys.size() == 1 && keys.contains(key);
  }

  @Override
  public String toString() {
    return "call %d (%s, %s, %s, wait %.3f ms)"
        .formatted(number, node, keys, terms, (double) waitNanos / Timeline.MS);
  }
}
