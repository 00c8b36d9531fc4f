package dev.distlock.benchmark.race;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.load.ContestantMain.Command;
import dev.distlock.benchmark.load.Sample;
import dev.distlock.benchmark.load.Topology;
import dev.distlock.benchmark.load.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Runs the workloads. Only one contestant works at a time, and their order changes each round. */
public final class Race implements AutoCloseable {
  private static final Duration REHEARSAL = Duration.ofMillis(300);

  private final Settings settings;
  private final Map<Topology, Venue> venues = new EnumMap<>(Topology.class);
  private final Map<Contestant, ContestantJvm> jvms = new EnumMap<>(Contestant.class);
  private final List<Heat> heats = new ArrayList<>();

  public Race(Settings settings) {
    this.settings = settings;
  }

  /** Runs every heat, draws the chart, and returns the tables as Markdown. */
  public String run() throws IOException {
    for (Workload workload : settings.workloads()) {
      for (Network network : settings.networksFor(workload)) {
        Heat heat = new Heat(workload, network);
        run(heat);
        heats.add(heat);
        System.out.println(Tables.details(heat));
      }
    }
    List<Heat> headlines = heats.stream().filter(heat -> heat.workload.isHeadline()).toList();
    Files.writeString(settings.results().resolve("chart.svg"), Chart.draw(headlines));
    return Tables.all(heats, settings);
  }

  /** Whether every call succeeded and none broke exclusion. */
  public boolean wasClean() {
    return heats.stream().allMatch(heat -> heat.failures().isEmpty());
  }

  private void run(Heat heat) {
    Venue venue = venues.computeIfAbsent(heat.workload.topology(), Venue::open);
    List<Contestant> order =
        new ArrayList<>(settings.contestants().stream().filter(heat.workload::admits).toList());
    eachInTurn(heat, order, contestant -> warmUp(heat, venue, contestant));
    for (int round = 0; round < settings.rounds(); round++) {
      eachInTurn(heat, order, contestant -> heat.add(contestant, measure(heat, venue, contestant)));
      Collections.rotate(order, 1);
    }
  }

  private void eachInTurn(Heat heat, List<Contestant> order, Consumer<Contestant> action) {
    for (Contestant contestant : List.copyOf(order)) {
      try {
        action.accept(contestant);
      } catch (IllegalStateException e) {
        heat.fail(contestant, String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
        order.remove(contestant);
        // Its callers may still be running. It gets a new JVM for the next heat.
        jvm(contestant).kill();
        jvms.remove(contestant);
      }
    }
  }

  private void warmUp(Heat heat, Venue venue, Contestant contestant) {
    ContestantJvm jvm = jvm(contestant);
    Map<String, String> redis = venue.properties(heat.network);
    List<Network> networks = settings.networksFor(heat.workload);
    if (heat.network == networks.get(0)) {
      // Starting a node undoes some compiled code, so all nodes start before the warm-up.
      for (Network network : networks) {
        jvm.ask(Command.MEASURE, heat.workload, Duration.ofMillis(1), venue.properties(network));
      }
      // Loopback reaches the compiler's thresholds soonest, and the code is the same.
      Map<String, String> direct = venue.properties(Network.LOOPBACK);
      jvm.ask(Command.WARM_UP, heat.workload, settings.warmUpLimit(), direct);
    }
    jvm.ask(Command.MEASURE, heat.workload, REHEARSAL, redis);
    jvm.ask(Command.SETTLE, heat.workload, Duration.ZERO, redis);
  }

  private Heat.Run measure(Heat heat, Venue venue, Contestant contestant) {
    ContestantJvm jvm = jvm(contestant);
    Map<String, String> redis = venue.properties(heat.network);
    double cpuBefore = venue.cpuSeconds();
    Sample sample = Sample.parse(jvm.ask(Command.MEASURE, heat.workload, settings.turn(), redis));
    double cpu = venue.cpuSeconds() - cpuBefore;
    jvm.ask(Command.SETTLE, heat.workload, Duration.ZERO, redis);
    return new Heat.Run(sample, cpu * 1e6 / sample.calls());
  }

  private ContestantJvm jvm(Contestant contestant) {
    return jvms.computeIfAbsent(contestant, unused -> new ContestantJvm(contestant, settings));
  }

  @Override
  public void close() {
    jvms.values().forEach(ContestantJvm::close);
    venues.values().forEach(Venue::close);
  }
}
