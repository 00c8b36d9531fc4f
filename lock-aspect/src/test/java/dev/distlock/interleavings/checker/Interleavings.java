package dev.distlock.interleavings.checker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import dev.distlock.interleavings.checker.Execution.Choice;
import dev.distlock.interleavings.checker.Race.OnItsOwnThread;
import dev.distlock.support.CapturedLog;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Runs a {@link Race} in one order of its threads' steps after another.
 *
 * <p>One thread runs at a time. To <em>preempt</em> it is to switch away although it could go on.
 * The search tries every schedule with no preemption, then every one with at most one, and so on
 * until its time is up. Most faults need only one or two. A schedule fails if a thread throws, all
 * threads are blocked, the library logs an error, or the race's check throws.
 *
 * <p>{@link SwitchPoints} says where a thread can be preempted. Memory is sequentially consistent
 * here, so a missing {@code volatile} goes unnoticed.
 *
 * <p>Run with {@code mvn test -Pinterleavings -pl lock-aspect -am}. {@code
 * -Dinterleavings.seconds=N} sets the time for each race.
 */
public final class Interleavings {

  private static final long SECONDS_PER_RACE = Long.getLong("interleavings.seconds", 5);

  /** Searched to the end however slow the machine is, so that a pass always means this much. */
  private static final int PREEMPTIONS_ALWAYS_COVERED = 1;

  private static final ClassLoader LOADER = new InstrumentingLoader();

  private final String name;
  private final Constructor<? extends Race> scene;
  private final List<Method> threads;
  private final CapturedLog errors;
  private final long start = System.nanoTime();
  private final Random order = new Random(1);
  private int bound;
  private long schedules;

  private enum Search {
    /** There are no other schedules at all. */
    EXHAUSTED,
    /** All within the bound have run, and others need more preemptions. */
    BOUND_REACHED,
    OUT_OF_TIME
  }

  private Interleavings(Class<? extends Race> race, CapturedLog errors)
      throws ReflectiveOperationException {
    this.errors = errors;
    name = race.getSimpleName();
    Class<? extends Race> instrumented = LOADER.loadClass(race.getName()).asSubclass(Race.class);
    scene = instrumented.getConstructor();
    threads =
        Stream.of(instrumented.getMethods())
            .filter(method -> method.isAnnotationPresent(OnItsOwnThread.class))
            .sorted(Comparator.comparing(Method::getName))
            .toList();
  }

  /** Throws an {@link AssertionError} that shows the first schedule to fail, if one does. */
  public static void check(Class<? extends Race> race) {
    try (CapturedLog errors = new CapturedLog("dev.distlock", Level.ERROR)) {
      new Interleavings(race, errors).search();
    } catch (ReflectiveOperationException e) {
      throw new IllegalArgumentException("Cannot set the scene of " + race.getName(), e);
    }
  }

  private void search() throws ReflectiveOperationException {
    Search result = explore(List.of(), bound);
    while (result == Search.BOUND_REACHED) {
      result = explore(List.of(), ++bound);
    }
    String covered =
        result == Search.EXHAUSTED
            ? "every schedule"
            : "every schedule with up to " + (bound - 1) + " preemption(s)";
    System.out.printf("%s passed %s (%,d runs, %,d ms)%n", name, covered, schedules, millis());
  }

  /** Runs the schedule that makes these choices, and then all that make further ones after them. */
  private Search explore(List<Choice> choices, int preemptionsLeft)
      throws ReflectiveOperationException {
    if (bound > PREEMPTIONS_ALWAYS_COVERED && millis() > SECONDS.toMillis(SECONDS_PER_RACE)) {
      return Search.OUT_OF_TIME;
    }
    List<Choice> alternatives = new ArrayList<>(run(choices));
    // Otherwise a search that runs out of time would have varied only the first steps.
    Collections.shuffle(alternatives, order);
    Search result = Search.EXHAUSTED;
    for (Choice next : alternatives) {
      int left = preemptionsLeft - (next.preempts() ? 1 : 0);
      Search below = left < 0 ? Search.BOUND_REACHED : explore(with(choices, next), left);
      if (below == Search.OUT_OF_TIME) {
        return below;
      }
      if (below == Search.BOUND_REACHED) {
        result = below;
      }
    }
    return result;
  }

  /** Returns the other choices that could have been made after the last of these. */
  private List<Choice> run(List<Choice> choices) throws ReflectiveOperationException {
    schedules++;
    Race race = scene.newInstance();
    Execution execution = new Execution(race, threads, choices);
    try {
      execution.run();
      race.check();
      List<ILoggingEvent> logged = errors.about("");
      Race.require(logged.isEmpty(), "no error is logged, but there was " + logged);
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError(
          "%s failed in run %,d, after %,d ms. %s%n%s"
              .formatted(name, schedules, millis(), e.getMessage(), execution.describe()),
          e);
    }
    return execution.alternatives();
  }

  private static List<Choice> with(List<Choice> choices, Choice next) {
    List<Choice> longer = new ArrayList<>(choices);
    longer.add(next);
    return longer;
  }

  private long millis() {
    return NANOSECONDS.toMillis(System.nanoTime() - start);
  }
}
