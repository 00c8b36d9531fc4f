package dev.distlock.interleavings.checker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/**
 * One run of a race, in one schedule. Only the running thread touches this state, and it hands over
 * to the next through a semaphore.
 *
 * <p>Unless a {@link Choice} says otherwise, a thread goes on until it blocks or ends, and then the
 * first that can run takes over.
 */
final class Execution {

  /** Only a thread that blocks in code that is not instrumented takes this long. */
  private static final long HANG_SECONDS = 60;

  private static final int FRAMES_SHOWN = 6;

  /** At this step, run that thread. */
  record Choice(int step, int thread, boolean preempts) {}

  private record Switch(String event, Throwable where) {}

  private final List<RaceThread> threads = new ArrayList<>();
  private final Queue<Choice> choices;
  private final List<Choice> alternatives = new ArrayList<>();
  private final List<Switch> switches = new ArrayList<>();
  private final IdentityHashMap<Object, RaceThread> monitorOwners = new IdentityHashMap<>();
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private int step;

  Execution(Race race, List<Method> methods, List<Choice> choices) {
    this.choices = new ArrayDeque<>(choices);
    methods.forEach(method -> threads.add(new RaceThread(race, method)));
  }

  void run() {
    threads.forEach(Thread::start);
    choose(null).turn.release();
    try {
      ended.orTimeout(HANG_SECONDS, SECONDS).join();
    } catch (CompletionException e) {
      throw new AssertionError(e.getCause());
    }
  }

  List<Choice> alternatives() {
    return alternatives;
  }

  /** Returns each switch between threads, with where it happened. */
  String describe() {
    StringBuilder text = new StringBuilder();
    for (Switch each : switches) {
      text.append("  ").append(each.event()).append('\n');
      text.append(
          Stream.of(each.where().getStackTrace())
              .filter(frame -> frame.getClassName().startsWith("dev.distlock."))
              .filter(frame -> !frame.getClassName().startsWith(getClass().getPackageName()))
              .limit(FRAMES_SHOWN)
              .map(frame -> "      in " + frame + "\n")
              .collect(joining()));
    }
    return text.toString();
  }

  /** Returns the thread that makes the next step, or null if none can. */
  private RaceThread choose(RaceThread current) {
    boolean canGoOn = current != null && current.canRun();
    RaceThread usual =
        canGoOn ? current : threads.stream().filter(RaceThread::canRun).findFirst().orElse(null);
    step++;
    if (choices.isEmpty()) {
      for (int i = 0; i < threads.size(); i++) {
        if (threads.get(i).canRun() && !threads.get(i).equals(usual)) {
          alternatives.add(new Choice(step, i, canGoOn));
        }
      }
    } else if (choices.peek().step() == step) {
      RaceThread chosen = threads.get(choices.remove().thread());
      // It may be unable to, if the code under test does not behave the same in every run.
      return chosen.canRun() ? chosen : usual;
    }
    return usual;
  }

  private enum Status {
    READY,
    AWAITING_MONITOR,
    PARKED,
    ENDED
  }

  /** Its monitors and its parking are modelled, so that a blocked thread is known to be blocked. */
  final class RaceThread extends Thread {

    private final Race race;
    private final Method method;
    private final Semaphore turn = new Semaphore(0);

    /** With a repeat for each re-entry. */
    private final List<Object> monitors = new ArrayList<>();

    private Status status = Status.READY;
    private Object wantedMonitor;
    private boolean unparked;
    private int atomicDepth;

    private RaceThread(Race race, Method method) {
      super(method.getName());
      this.race = race;
      this.method = method;
      setDaemon(true);
    }

    @Override
    public void run() {
      turn.acquireUninterruptibly();
      try {
        method.invoke(race);
        status = Status.ENDED;
        switchIfChosen();
      } catch (InvocationTargetException e) {
        switches.add(new Switch(getName() + " throws", e.getCause()));
        ended.completeExceptionally(e.getCause());
      } catch (IllegalAccessException e) {
        ended.completeExceptionally(e);
      }
    }

    private boolean canRun() {
      return switch (status) {
        case READY -> true;
        case AWAITING_MONITOR -> monitorOwners.getOrDefault(wantedMonitor, this).equals(this);
        case PARKED -> unparked;
        case ENDED -> false;
      };
    }

    private void switchIfChosen() {
      RaceThread next = choose(this);
      if (equals(next)) {
        return;
      }
      String event = canRun() ? " is preempted" : status == Status.ENDED ? " ends" : " blocks";
      switches.add(new Switch(getName() + event, new Throwable()));
      boolean needsAnotherTurn = status != Status.ENDED;
      if (next != null) {
        next.turn.release();
      } else if (threads.stream().allMatch(thread -> thread.status == Status.ENDED)) {
        ended.complete(null);
      } else {
        ended.completeExceptionally(new AssertionError("Deadlock: no thread can run"));
      }
      if (needsAnotherTurn) {
        turn.acquireUninterruptibly();
      }
    }

    void mayBePreempted() {
      if (atomicDepth == 0) {
        switchIfChosen();
      }
    }

    boolean holdsAMonitor() {
      return !monitors.isEmpty();
    }

    void enter(Object monitor) {
      wantedMonitor = monitor;
      blockWhile(Status.AWAITING_MONITOR);
      monitorOwners.put(monitor, this);
      monitors.add(monitor);
    }

    /** Java leaves monitors in the reverse order of entering them. */
    void exit(Object monitor) {
      monitors.remove(monitors.size() - 1);
      if (monitors.stream().noneMatch(held -> held == monitor)) {
        monitorOwners.remove(monitor);
      }
    }

    void park() {
      blockWhile(Status.PARKED);
      unparked = false;
    }

    void unpark() {
      unparked = true;
    }

    private void blockWhile(Status waiting) {
      status = waiting;
      if (atomicDepth == 0 || !canRun()) {
        switchIfChosen();
      }
      status = Status.READY;
    }

    void beginAtomic() {
      atomicDepth++;
    }

    void endAtomic() {
      atomicDepth--;
    }
  }
}
