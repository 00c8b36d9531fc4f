package dev.distlock.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(20)
class WaitsTest {

  private final CompletableFuture<String> answer = new CompletableFuture<>();

  @Test
  void interruptEndsAnInterruptibleWait() {
    Thread.currentThread().interrupt();
    assertThrows(InterruptedException.class, () -> Waits.await(answer));
  }

  @Test
  void limitEndsAWait() throws InterruptedException {
    assertFalse(Waits.await(answer, Duration.ofMillis(1)));
    assertFalse(Waits.poll(answer::isDone, Duration.ofMillis(1)));
  }

  @Test
  void threadOfAPoolThatIsShutDownParksUntilTheValueComesAndKeepsItsInterrupt() {
    ForkJoinPool pool = new ForkJoinPool(1);
    CompletableFuture<Thread> waiter = new CompletableFuture<>();
    CompletableFuture<String> outcome = new CompletableFuture<>();
    pool.execute(
        () -> {
          pool.shutdownNow();
          Thread.currentThread().interrupt();
          waiter.complete(Thread.currentThread());
          outcome.complete(Waits.valueOf(answer) + " " + Thread.interrupted());
        });
    Thread thread = waiter.join();

    assertTrue(Waits.poll(() -> thread.getState() == Thread.State.WAITING, Duration.ofSeconds(10)));
    answer.complete("value");

    assertEquals("value true", outcome.join());
  }
}
