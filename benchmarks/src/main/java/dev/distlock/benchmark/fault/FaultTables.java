package dev.distlock.benchmark.fault;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.fault.service.NodeMain;
import dev.distlock.benchmark.race.Markdown;
import dev.distlock.benchmark.race.Settings;
import dev.distlock.testkit.Ports;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.h2.tools.Server;

/** Plays the chosen faults and tabulates the outcomes. What the nodes print goes to a log. */
public final class FaultTables {
  private final List<Contestant> contestants;
  private final Map<Fault, List<Outcome>> rows = new LinkedHashMap<>();

  private FaultTables(List<Contestant> contestants) {
    this.contestants = contestants;
  }

  public static String measure(Settings settings, List<Fault> faults)
      throws IOException, InterruptedException, SQLException {
    FaultTables tables =
        new FaultTables(
            settings.contestants().stream().filter(one -> one != Contestant.BASELINE).toList());
    tables.play(settings, faults);
    return tables.markdown();
  }

  private void play(Settings settings, List<Fault> faults)
      throws IOException, InterruptedException, SQLException {
    System.setProperty("h2.bindAddress", Ports.HOST);
    Server database = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start();
    List<Team> teams = new ArrayList<>();
    try (PrintStream log =
        new PrintStream(settings.results().resolve("faults.log").toFile(), UTF_8)) {
      contestants.forEach(
          one -> teams.add(new Team(one, settings, database.getPort(), log::println)));
      for (Fault fault : faults) {
        if (fault == Fault.CLOCK_STEPS_BACK && !Files.isExecutable(Path.of("/usr/bin/cc"))) {
          System.out.println("Skipping " + fault + ": no C compiler is installed");
          continue;
        }
        System.out.println("  " + fault);
        log.println("FAULT " + fault + " " + Instant.now());
        List<Outcome> outcomes = fault.play(new Stage(teams));
        outcomes.forEach(log::println);
        rows.put(fault, outcomes);
      }
    } finally {
      for (Team team : teams) {
        team.holder.kill();
        team.rival.kill();
      }
      database.stop();
    }
  }

  private String markdown() {
    return "## Faults\n\nTwo nodes each make one deposit to each of %d accounts. See docs/faults.md.\n"
            .formatted(NodeMain.ACCOUNTS)
        + table("Overlaps / lost updates", it -> it.overlaps() + " / " + it.lostUpdates())
        + table("Callers told / deposits undone", it -> it.told() + " / " + it.undone())
        + table(
            "Seconds without locks (failed calls on free keys)",
            it -> seconds(it.withoutLocks()) + " (" + it.failedProbes() + ")")
        + table("Seconds until the rival had every account", it -> seconds(it.rivalsWait()));
  }

  private String table(String title, Function<Outcome, String> cell) {
    StringBuilder text = new StringBuilder("\n### " + title + "\n\n");
    text.append(Markdown.header(cells("Fault", contestants.stream())));
    rows.forEach(
        (fault, outcomes) ->
            text.append(Markdown.row(cells("`" + fault + "`", outcomes.stream().map(cell)))));
    return text.toString();
  }

  private static Object[] cells(String first, Stream<?> rest) {
    return Stream.concat(Stream.of(first), rest).toArray();
  }

  private static String seconds(Duration time) {
    return String.format(Locale.ROOT, "%.1f", time.toMillis() / 1e3);
  }
}
