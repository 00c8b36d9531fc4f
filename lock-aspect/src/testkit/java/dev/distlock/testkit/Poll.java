package dev.distlock.testkit;

import io.lettuce.core.RedisException;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Waits for a state of another process, which cannot signal this one. */
final class Poll {
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private Poll() {}

  /** A Redis error counts as "not yet": servers refuse commands while they change roles. */
  static void until(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    RedisException lastError = null;
    while (System.nanoTime() - start < PATIENCE.toNanos()) {
      try {
        if (condition.getAsBoolean()) {
          return;
        }
      } catch (RedisException e) {
        lastError = e;
      }
      Unchecked.run(() -> Thread.sleep(20));
    }
    throw new IllegalStateException("Timed out waiting until " + what, lastError);
  }
}
