package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;

import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.store.GrantNotice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Real engines, and a model of everything around them. */
final class World {

  static final long TIMEOUT = 2_000 * MS;

  /** One process of the fleet. */
  record Node(int id, NodeClock clock, Network network, LockEngine engine) {
    @Override
    public String toString() {
      return "node " + id;
    }
  }

  final Timeline time = new Timeline();
  final Dice dice;
  final List<Node> nodes = new ArrayList<>();
  final Map<String, ModelKey> keys = new HashMap<>();
  Weather weather = Weather.CALM;

  World(long seed) {
    dice = new Dice(seed);
  }

  Node addNode(int driftPpm, Network.Grants grants) {
    NodeClock clock = new NodeClock(time, dice, driftPpm);
    Network network = new Network(this, nodes.size(), clock, grants);
    LockEngine engine = new LockEngine(network, clock, Duration.ofNanos(TIMEOUT));
    Node node = new Node(nodes.size(), clock, network, engine);
    nodes.add(node);
    return node;
  }

  ModelKey key(String name) {
    return keys.computeIfAbsent(name, n -> new ModelKey(() -> time.now() / MS, this::publish));
  }

  private void publish(int node, GrantNotice grant) {
    nodes.get(node).network.publish(grant);
  }
}
