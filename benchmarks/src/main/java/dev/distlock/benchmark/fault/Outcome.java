package dev.distlock.benchmark.fault;

import dev.distlock.benchmark.fault.service.Event;
import dev.distlock.benchmark.fault.service.Event.Kind;
import dev.distlock.benchmark.fault.service.NodeMain;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What one fault did to one contestant, judged by the service's events and the database alone.
 *
 * @param overlaps accounts on which both nodes worked at once
 * @param lostUpdates deposits that committed and are missing from the balances
 * @param told calls that threw after their work had begun
 * @param undone deposits whose work began and did not commit
 * @param withoutLocks the longest time in which the prober got no free key
 * @param failedProbes the prober's calls that threw
 * @param rivalsWait from the rival's first try until it had entered every account
 */
record Outcome(
    long overlaps,
    int lostUpdates,
    int told,
    int undone,
    Duration withoutLocks,
    long failedProbes,
    Duration rivalsWait) {

  static Outcome of(Team team, Instant began, Instant rivalsArrived) {
    List<Instant> probes = times(team.rival, Kind.PROBE_ENTERED);
    return new Outcome(
        IntStream.rangeClosed(1, NodeMain.ACCOUNTS).filter(id -> overlapped(team, id)).count(),
        team.receipts() - team.balances(),
        count(team, Kind.THREW),
        count(team, Kind.ENTERED) - team.receipts(),
        IntStream.range(1, probes.size())
            .filter(i -> probes.get(i).isAfter(began))
            .mapToObj(i -> Duration.between(probes.get(i - 1), probes.get(i)))
            .max(Comparator.naturalOrder())
            .orElseThrow(),
        times(team.rival, Kind.PROBE_THREW).stream().filter(began::isBefore).count(),
        Duration.between(
            rivalsArrived, times(team.rival, Kind.ENTERED).get(NodeMain.ACCOUNTS - 1)));
  }

  private static boolean overlapped(Team team, int id) {
    return time(team.rival, Kind.ENTERED, id).isBefore(time(team.holder, Kind.LEFT, id))
        && time(team.holder, Kind.ENTERED, id).isBefore(time(team.rival, Kind.LEFT, id));
  }

  private static int count(Team team, Kind kind) {
    return team.holder.events(kind).size() + team.rival.events(kind).size();
  }

  private static Instant time(Node node, Kind kind, int id) {
    return node.events(kind).stream()
        .filter(event -> event.account() == id)
        .findFirst()
        .orElseThrow()
        .time();
  }

  private static List<Instant> times(Node node, Kind kind) {
    return node.events(kind).stream().map(Event::time).sorted().toList();
  }
}
