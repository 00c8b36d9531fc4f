package dev.distlock.benchmark.fault.service;

import dev.distlock.benchmark.fault.service.Event.Kind;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Keeps locking keys that nobody else wants. It has an application of its own, because Spring
 * Integration makes unrelated keys of one registry wait for each other.
 */
final class Prober {
  private static final int FIRST_KEY = 1_000;

  private final ConfigurableApplicationContext context;
  private final Bank bank;
  private final ExecutorService pacer = Executors.newSingleThreadExecutor();
  private final ExecutorService calls = Executors.newCachedThreadPool();

  Prober(ConfigurableApplicationContext context) {
    this.context = context;
    this.bank = context.getBean(Bank.class);
  }

  /** A call that hangs does not hold up the next. */
  void start() {
    pacer.execute(
        () -> {
          for (int next = FIRST_KEY; !pacer.isShutdown(); next++) {
            int key = next;
            calls.execute(() -> probe(key));
            Bank.sleep(Callers.PAUSE);
          }
        });
  }

  /** Returns once every call has ended, so that each is counted. */
  void stop() throws InterruptedException {
    for (ExecutorService executor : List.of(pacer, calls)) {
      executor.shutdown();
      executor.awaitTermination(1, TimeUnit.DAYS);
    }
    context.close();
  }

  private void probe(int key) {
    try {
      bank.locked(key, () -> Event.report(Kind.PROBE_ENTERED, key));
    } catch (RuntimeException e) {
      Callers.log(key, e);
      Event.report(Kind.PROBE_THREW, key);
    }
  }
}
