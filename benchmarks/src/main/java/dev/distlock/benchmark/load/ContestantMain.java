package dev.distlock.benchmark.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.contestant.Lockers;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.springframework.core.NestedExceptionUtils;

/**
 * A contestant's JVM. It stays alive and idle between its turns, so that it warms up once. Each
 * line of input is {@code COMMAND WORKLOAD DURATION name=value...}, and gets one reply.
 */
public final class ContestantMain {
  public static final String DONE = "DONE ";
  public static final String FAILED = "FAILED ";
  public static final String EXIT = "EXIT";

  /** What the JVM can be asked to do. */
  public enum Command {
    WARM_UP,
    MEASURE,
    /** Finish compiling, so as not to take CPU from the next contestant. */
    SETTLE
  }

  private final Contestant contestant;
  private final Map<Map<String, String>, List<Lockers>> nodesByRedis = new HashMap<>();
  private final WarmUp warmUp = new WarmUp();

  private ContestantMain(Contestant contestant) {
    this.contestant = contestant;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    ContestantMain jvm = new ContestantMain(Contestant.valueOf(args[0]));
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null && !line.equals(EXIT); ) {
      try {
        System.out.println(DONE + jvm.obey(List.of(line.split(" "))));
      } catch (ExecutionException | RuntimeException e) {
        e.printStackTrace(System.out);
        System.out.println(FAILED + NestedExceptionUtils.getMostSpecificCause(e));
      }
      line = input.readLine();
    }
    System.exit(0);
  }

  private String obey(List<String> words) throws InterruptedException, ExecutionException {
    Workload workload = Workload.valueOf(words.get(1));
    Duration time = Duration.parse(words.get(2));
    List<Lockers> nodes = nodes(words.subList(3, words.size()), workload.load().nodes());
    switch (Command.valueOf(words.get(0))) {
      case WARM_UP -> warmUp.run(workload, nodes, time);
      case SETTLE -> ThisJvm.awaitIdle();
      case MEASURE -> {
        return Turn.run(workload.style(), workload.load(), nodes, time).format();
      }
    }
    return "";
  }

  private List<Lockers> nodes(List<String> settings, int count) {
    Map<String, String> redis =
        settings.stream()
            .map(setting -> setting.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    List<Lockers> nodes = nodesByRedis.computeIfAbsent(redis, unused -> new ArrayList<>());
    while (nodes.size() < count) {
      nodes.add(contestant.startNode(redis));
    }
    return nodes;
  }
}
