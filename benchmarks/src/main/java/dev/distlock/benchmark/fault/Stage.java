package dev.distlock.benchmark.fault;

import dev.distlock.benchmark.fault.service.Event.Kind;
import dev.distlock.benchmark.fault.service.NodeMain;
import dev.distlock.benchmark.fault.service.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The steps of a {@link Fault}. Each applies to every contestant at once, on the same Redis. */
final class Stage {
  private static final Duration RIVALS_WORK = Duration.ofMillis(100);

  private final List<Team> teams;
  private Instant began = Instant.MAX;
  private Instant workEnds = Instant.MAX;
  private Instant rivalsArrived = Instant.MAX;

  Stage(List<Team> teams) {
    this.teams = teams;
  }

  void start(Map<String, String> redis) {
    start(redis, redis);
  }

  void start(Map<String, String> holdersRedis, Map<String, String> rivalsRedis) {
    teams.forEach(team -> team.start(holdersRedis, rivalsRedis));
    liveNodes().forEach(node -> node.await(1, Kind.STARTED));
    awaitProbes(20);
    began = Instant.now();
  }

  /** Returns once every holder is at work on every account. */
  void hold(Request request, int seconds) {
    tryToHold(request, seconds);
    holders(node -> node.await(NodeMain.ACCOUNTS, Kind.ENTERED));
  }

  void tryToHold(Request request, int seconds) {
    workEnds = Instant.now().plusSeconds(seconds);
    holders(node -> node.jvm().send(request + " " + Duration.ofSeconds(seconds)));
  }

  void sendRivals(Request request) {
    rivalsArrived = Instant.now();
    if (rivalsArrived.plusSeconds(1).isAfter(workEnds)) {
      throw new IllegalStateException(
          "The machine is too busy: the rivals would miss the holders, and no overlap could show");
    }
    teams.forEach(team -> team.rival.jvm().send(request + " " + RIVALS_WORK));
  }

  /** The holders finish and shut down. This library's is last, and so nearest to what follows. */
  void dismissHolders() {
    for (int i = teams.size() - 1; i >= 0; i--) {
      Node holder = teams.get(i).holder;
      holder.await(NodeMain.ACCOUNTS, Kind.ENDED);
      holder.stop();
      holder.await(1, Kind.STOPPED);
    }
    workEnds = Instant.MAX;
  }

  void holders(Consumer<Node> action) {
    teams.forEach(team -> action.accept(team.holder));
  }

  /** Waits until every deposit is over and locks work again, and stops the applications. */
  List<Outcome> finish() {
    liveNodes().forEach(node -> node.await(NodeMain.ACCOUNTS, Kind.ENDED));
    awaitProbes(1);
    liveNodes().forEach(Node::stop);
    liveNodes().forEach(node -> node.await(1, Kind.STOPPED));
    return teams.stream().map(team -> Outcome.of(team, began, rivalsArrived)).toList();
  }

  private void awaitProbes(int more) {
    List<Integer> counts =
        teams.stream().map(team -> team.rival.events(Kind.PROBE_ENTERED).size()).toList();
    for (int i = 0; i < teams.size(); i++) {
      teams.get(i).rival.await(counts.get(i) + more, Kind.PROBE_ENTERED);
    }
  }

  private Stream<Node> liveNodes() {
    return teams.stream()
        .flatMap(team -> Stream.of(team.holder, team.rival))
        .filter(node -> !node.wasKilled());
  }
}
