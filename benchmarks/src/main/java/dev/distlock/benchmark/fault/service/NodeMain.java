package dev.distlock.benchmark.fault.service;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;

import dev.distlock.benchmark.contestant.Contestant;
import dev.distlock.benchmark.fault.service.Event.Kind;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * A node's JVM, which runs a new application for each fault. Its arguments are the contestant and
 * the role. Its input is a line of {@code name=value} settings, then lines of {@code REQUEST
 * DURATION}, then {@link #STOP}.
 */
public final class NodeMain {
  /** The role whose JVM also runs the {@link Prober}. */
  public static final String RIVAL = "rival";

  public static final String STOP = "STOP";

  /** Accounts 1 to this are contended. Account 0 is for warming up. */
  public static final int ACCOUNTS = 10;

  private NodeMain() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Contestant contestant = Contestant.valueOf(args[0]);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      Map<String, String> settings =
          Stream.of(line.split(" "))
              .map(setting -> setting.split("=", 2))
              .collect(toMap(pair -> pair[0], pair -> pair[1]));
      try (ConfigurableApplicationContext context = contestant.start(settings, Bank.class)) {
        Callers callers = new Callers(context.getBean(Bank.class));
        callers.warmUp();
        if (args[1].equals(RIVAL)) {
          Prober prober = new Prober(contestant.start(settings, Bank.class));
          prober.start();
          serve(callers, input);
          prober.stop();
        } else {
          serve(callers, input);
        }
      }
      Event.report(Kind.STOPPED, Event.NONE);
    }
    System.exit(0);
  }

  private static void serve(Callers callers, BufferedReader input) throws IOException {
    Event.report(Kind.STARTED, Event.NONE);
    for (String line = input.readLine();
        line != null && !line.equals(STOP);
        line = input.readLine()) {
      String[] words = line.split(" ", -1);
      for (int id = 1; id <= ACCOUNTS; id++) {
        callers.deposit(Request.valueOf(words[0]), id, Duration.parse(words[1]));
      }
    }
  }
}
