package dev.distlock.benchmark;

import dev.distlock.benchmark.cost.Features;
import dev.distlock.benchmark.cost.Overhead;
import dev.distlock.benchmark.cost.Scale;
import dev.distlock.benchmark.cost.StartUp;
import dev.distlock.benchmark.fault.Fault;
import dev.distlock.benchmark.fault.FaultTables;
import dev.distlock.benchmark.race.Overload;
import dev.distlock.benchmark.race.Race;
import dev.distlock.benchmark.race.Settings;
import dev.distlock.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.openjdk.jmh.runner.RunnerException;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.system.ApplicationHome;

/**
 * Runs the chosen parts and writes the report. Exits with 1 if a call of the race failed or
 * overlapped.
 */
public final class Benchmarks {
  private final Settings settings;
  private final List<Fault> faults;
  private boolean clean = true;

  private Benchmarks(Settings settings, List<Fault> faults) {
    this.settings = settings;
    this.faults = faults;
  }

  public static void main(String[] args) throws Exception {
    if (List.of(args).contains("--help")) {
      System.out.print(CommandLine.USAGE);
      return;
    }
    List<Part> parts;
    List<Fault> faults;
    Settings settings;
    try {
      CommandLine commandLine = new CommandLine(args);
      parts = commandLine.parts();
      faults = commandLine.faults();
      settings = commandLine.settings(new ApplicationHome(Benchmarks.class).getDir().toPath());
    } catch (IllegalArgumentException e) {
      System.err.print(e.getMessage() + "\n\n" + CommandLine.USAGE);
      System.exit(2);
      return;
    }
    LoggingSystem.get(Benchmarks.class.getClassLoader()).setLogLevel(null, LogLevel.WARN);
    System.exit(new Benchmarks(settings, faults).run(parts, String.join(" ", args)) ? 0 : 1);
  }

  private boolean run(List<Part> parts, String options)
      throws IOException, InterruptedException, ExecutionException, RunnerException, SQLException {
    long start = System.nanoTime();
    Path report = Files.createDirectories(settings.results()).resolve("report.md");
    Files.writeString(report, heading(options));
    for (Part part : parts) {
      System.out.println("Running: " + part);
      Files.writeString(report, "\n" + measure(part), StandardOpenOption.APPEND);
    }
    System.out.println(Files.readString(report));
    System.out.printf("Written to %s after %.0f s%n", report, (System.nanoTime() - start) / 1e9);
    return clean;
  }

  private String measure(Part part)
      throws IOException, InterruptedException, ExecutionException, RunnerException, SQLException {
    return switch (part) {
      case RACE -> race();
      case OVERHEAD -> Overhead.measure(settings);
      case FEATURES -> Features.measure(settings);
      case SCALE -> Scale.measure(settings);
      case START_UP -> StartUp.measure(settings);
      case OVERLOAD -> Overload.measure(settings);
      case STALLS -> Overload.stallEachWorkload(settings);
      case FAULTS -> FaultTables.measure(settings, faults);
    };
  }

  private String race() throws IOException {
    try (Race race = new Race(settings)) {
      String tables = race.run();
      clean = race.wasClean();
      return tables;
    }
  }

  private static String heading(String options) {
    try (RedisServer redis = RedisServer.start()) {
      return "# Benchmark results\n\n`%s` on %d cores (%s %s), shared with Redis %s. Java %s.\n"
          .formatted(
              ("benchmarks/run " + options).strip(),
              Runtime.getRuntime().availableProcessors(),
              System.getProperty("os.name"),
              System.getProperty("os.arch"),
              redis.info("redis_version"),
              System.getProperty("java.version"));
    }
  }
}
