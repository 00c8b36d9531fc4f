package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.distlock.support.Fleet;
import dev.distlock.support.Locked;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.RedisServer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Runs on this JVM if it has virtual threads, and otherwise on the one in JAVA25_HOME. */
class VirtualThreadsTest {

  private static final int THREADS = 10_000;
  private static final int KEYS = 4;

  @Test
  void tenThousandVirtualThreadsOnAFewKeysCountExactly() {
    String javaHome =
        Runtime.version().feature() >= 21
            ? System.getProperty("java.home")
            : System.getenv("JAVA25_HOME");
    assumeTrue(javaHome != null && !javaHome.isBlank(), "needs Java 21 or later, or JAVA25_HOME");

    try (RedisServer redis = RedisServer.start();
        ChildJvm child =
            ChildJvm.of(Crowd.class)
                .javaHome(Path.of(javaHome))
                .jvmArgs("-XX:TieredStopAtLevel=1")
                .properties(redis.springProperties())
                .start()) {
      assertThat(child.awaitLine("counts", PATIENCE.multipliedBy(3)))
          .isEqualTo("counts [2500, 2500, 2500, 2500]");
    }
  }

  static final class Crowd {

    private Crowd() {}

    public static void main(String[] args) throws Exception {
      var virtual =
          (ExecutorService)
              Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      int[] counts = new int[KEYS];
      try (Fleet fleet = new Fleet(3, Map.of())) {
        CountDownLatch allStarted = new CountDownLatch(THREADS);
        List<Callable<Integer>> calls = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
          Locked locked = fleet.locked(i);
          int key = i % KEYS;
          calls.add(
              () -> {
                allStarted.countDown();
                allStarted.await();
                return locked.waiting("key:" + key, () -> racyIncrement(counts, key));
              });
        }
        for (Future<Integer> call : virtual.invokeAll(calls)) {
          call.get();
        }
      }
      System.out.println("counts " + Arrays.toString(counts));
    }

    private static int racyIncrement(int[] counts, int key) {
      int next = counts[key] + 1;
      LockSupport.parkNanos(1_000);
      counts[key] = next;
      return next;
    }
  }
}
