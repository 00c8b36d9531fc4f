package dev.distlock.benchmark.contestant;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;

/** What all contestants do alike, so that only their locks differ. */
final class Work {
  private static final Executor POOL = new ForkJoinPool(2);

  private Work() {}

  static List<String> manyKeys(int id) {
    return IntStream.range(0, Style.KEYS_PER_CALL).mapToObj(i -> "item:" + id + ":" + i).toList();
  }

  static CompletableFuture<Void> inBackground(Runnable body) {
    return CompletableFuture.runAsync(body, POOL);
  }

  static void updateRow(JdbcTemplate jdbc, int id, Runnable body) {
    jdbc.update("update orders set touched = touched + 1 where id = ?", id);
    body.run();
  }

  static void holding(Lock lock, Runnable body) {
    lock.lock();
    try {
      body.run();
    } finally {
      lock.unlock();
    }
  }

  static void holdingAfterBriefWait(Lock lock, Runnable body) throws InterruptedException {
    if (!lock.tryLock(Style.BRIEF_WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
      throw new IllegalStateException("The lock is busy");
    }
    try {
      body.run();
    } finally {
      lock.unlock();
    }
  }

  static IllegalArgumentException unsupported(Style style) {
    return new IllegalArgumentException("This contestant has no " + style + " call");
  }
}
