package dev.distlock.benchmark;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.fault.Fault;
import dev.distlock.benchmark.load.Topology;
import dev.distlock.benchmark.load.Workload;
import dev.distlock.benchmark.race.Network;
import dev.distlock.benchmark.race.Settings;
import dev.distlock.reads.MariaDb;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.springframework.core.env.SimpleCommandLinePropertySource;

/** Reads the options. Bad ones throw {@link IllegalArgumentException}. */
final class CommandLine {
  static final String USAGE =
      """
      Usage: benchmarks/run [--option=value]...

        --parts=a,b        of %s
                           (default: all but faults; only the race if workloads or contestants are named)
        --faults           only the fault tables, which take about 12 minutes
        --faults=a,b       only these rows, of %s
        --workloads=a,b    of %s
        --contestants=a,b  of %s
                           (default: all but no-lock, which shows the exclusion check failing)
        --previous=PATH    an earlier release's two jars, or its classes, as a class path;
                           adds the contestant "previous"
        --networks=a,b     of %s (default: both for the main workloads, else loopback)
        --rounds=3         turns for each contestant in each workload
        --seconds=1.5      length of a turn
        --warm-up=30       most seconds of warm-up for each contestant in each workload
        --jvm=FLAG         a flag for the measured JVMs; repeatable; {name} is the JVM's name
      """
          .formatted(
              List.of(Part.values()),
              List.of(Fault.values()),
              List.of(Workload.values()),
              List.of(Contestant.values()),
              List.of(Network.values()));

  private static final Set<String> OPTIONS =
      Set.of(
          "parts",
          "faults",
          "workloads",
          "contestants",
          "previous",
          "networks",
          "rounds",
          "seconds",
          "warm-up",
          "jvm");

  private static final String JVM = "--jvm=";

  private final String[] args;
  private final SimpleCommandLinePropertySource options;

  CommandLine(String... args) {
    this.args = args;
    options = new SimpleCommandLinePropertySource(args);
    for (String arg : args) {
      if (!arg.equals("--faults")
          && OPTIONS.stream().noneMatch(option -> arg.startsWith("--" + option + "="))) {
        throw new IllegalArgumentException("Not an option with a value: " + arg);
      }
    }
  }

  List<Part> parts() {
    return choices("parts", Part.values(), defaultParts());
  }

  private List<Part> defaultParts() {
    if (options.containsProperty("faults")) {
      return List.of(Part.FAULTS);
    }
    if (options.containsProperty("workloads") || options.containsProperty("contestants")) {
      return List.of(Part.RACE);
    }
    return List.copyOf(EnumSet.complementOf(EnumSet.of(Part.FAULTS)));
  }

  List<Fault> faults() {
    List<Fault> all = List.of(Fault.values());
    return "".equals(options.getProperty("faults")) ? all : choices("faults", Fault.values(), all);
  }

  Settings settings(Path target) {
    List<String> jvmFlags =
        Arrays.stream(args)
            .filter(arg -> arg.startsWith(JVM))
            .map(arg -> arg.substring(JVM.length()))
            .toList();
    return new Settings(
        workloads(),
        contestants(),
        choices("networks", Network.values(), List.of()),
        (int) Math.ceil(number("rounds", 3)),
        seconds("seconds", 1.5),
        seconds("warm-up", 30),
        jvmFlags,
        previous(),
        target);
  }

  private List<Workload> workloads() {
    List<Workload> chosen = choices("workloads", Workload.values(), List.of(Workload.values()));
    return chosen.stream().filter(CommandLine::canRun).toList();
  }

  private static boolean canRun(Workload workload) {
    if (workload.topology() == Topology.WITH_DATABASE && !MariaDb.isInstalled()) {
      System.out.println("Skipping " + workload + ": MariaDB is not installed");
      return false;
    }
    return true;
  }

  private String previous() {
    String path = Objects.requireNonNullElse(options.getProperty("previous"), "");
    if (!Arrays.stream(path.split(File.pathSeparator)).map(Path::of).allMatch(Files::exists)) {
      throw new IllegalArgumentException("--previous names a file that does not exist: " + path);
    }
    return path;
  }

  private List<Contestant> contestants() {
    Set<Contestant> usual =
        EnumSet.complementOf(EnumSet.of(Contestant.NO_LOCK, Contestant.PREVIOUS));
    Set<Contestant> all =
        EnumSet.copyOf(choices("contestants", Contestant.values(), List.copyOf(usual)));
    if (!previous().isEmpty()) {
      all.add(Contestant.PREVIOUS);
    } else if (all.contains(Contestant.PREVIOUS)) {
      throw new IllegalArgumentException("The contestant previous needs --previous=PATH");
    }
    List<Contestant> chosen = List.copyOf(all);
    if (parts().contains(Part.FAULTS) && chosen.equals(List.of(Contestant.BASELINE))) {
      throw new IllegalArgumentException("The baseline cannot wait, so it has no fault table");
    }
    return chosen;
  }

  private Duration seconds(String option, double byDefault) {
    return Duration.ofMillis((long) Math.ceil(number(option, byDefault) * 1e3));
  }

  private double number(String option, double byDefault) {
    String text = options.getProperty(option);
    if (text == null) {
      return byDefault;
    }
    if (!text.matches("\\d*\\.?\\d+") || Double.parseDouble(text) == 0) {
      throw new IllegalArgumentException("--" + option + " takes a number above 0, not " + text);
    }
    return Double.parseDouble(text);
  }

  private <T> List<T> choices(String option, T[] known, List<T> byDefault) {
    String text = options.getProperty(option);
    return text == null
        ? byDefault
        : Arrays.stream(text.split(",")).map(name -> find(option, known, name)).distinct().toList();
  }

  private static <T> T find(String option, T[] known, String name) {
    return Arrays.stream(known)
        .filter(choice -> choice.toString().equalsIgnoreCase(name.strip()))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException("--" + option + " has no choice " + name));
  }
}
