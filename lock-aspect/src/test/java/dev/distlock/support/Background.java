package dev.distlock.support;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Work on a thread of its own. */
public final class Background<T> {

  /** How long a test waits for what must happen. Only a failing test uses it up. */
  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private final FutureTask<T> task;
  private final Thread thread;

  private Background(Callable<T> work) {
    task = new FutureTask<>(work);
    thread = new Thread(task);
    thread.setDaemon(true);
  }

  public static <T> Background<T> start(Callable<T> work) {
    Background<T> background = new Background<>(work);
    background.thread.start();
    return background;
  }

  /** Runs the work on that many threads, numbered from 0, and waits for them all. */
  public static void inParallel(int threads, IntConsumer work) {
    IntStream.range(0, threads)
        .mapToObj(number -> start(Executors.callable(() -> work.accept(number))))
        .toList()
        .forEach(Background::result);
  }

  /** Awaitility, polling often and on the calling thread. */
  public static ConditionFactory eventually() {
    return Awaitility.await()
        .pollInSameThread()
        .dontCatchUncaughtExceptions()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(5))
        .atMost(PATIENCE);
  }

  /** Waits for the result. What the work threw becomes the cause of an assertion error. */
  public T result() {
    try {
      return task.get(2 * PATIENCE.toSeconds(), SECONDS);
    } catch (ExecutionException e) {
      throw new AssertionError("The background work failed", e.getCause());
    } catch (InterruptedException | TimeoutException e) {
      throw new AssertionError("The background work did not end", e);
    }
  }

  public boolean isDone() {
    return task.isDone();
  }

  public void interrupt() {
    thread.interrupt();
  }
}
