package dev.distlock.chaos;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import dev.distlock.LockUnavailableException;
import dev.distlock.chaos.History.Counter;
import dev.distlock.support.LockNode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.h2.jdbcx.JdbcConnectionPool;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** One process of the fleet. It locks, updates the register and records, until it is ended. */
public final class Worker {

  static final String READY = "worker ready";

  private static final int QUICK_THREADS = 16;
  private static final long REST_NANOS = MILLISECONDS.toNanos(12);

  /** Five seconds, so that these holds span restarts and failovers. */
  private static final int LONG_STEPS = 1_000;

  private static final int HOT = 1;
  private static final int SLOW_STEPS = 8;
  private static final long STEP_NANOS = MILLISECONDS.toNanos(5);

  private final DistributedLocks locks;
  private final Annotated annotated;
  private final History history;
  private final Register register;

  private Worker(LockNode node, History history, Register register) {
    this.locks = node.locks();
    this.annotated = node.bean(Annotated.class);
    this.history = history;
    this.register = register;
  }

  /** Takes the directory of the history and the register. Settings are system properties. */
  public static void main(String[] args) throws IOException {
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, unforeseen) -> {
          unforeseen.printStackTrace();
          Runtime.getRuntime().halt(1);
        });
    Path directory = Path.of(args[0]);
    History history = new History(directory);
    LockNode node =
        LockNode.start(
            Map.of("spring.lifecycle.timeout-per-shutdown-phase", "500ms"),
            Annotated.class,
            Transactions.class);
    Worker worker = new Worker(node, history, new Register(directory, history));
    Resource.SLOW.forEach(
        key -> worker.repeat(() -> List.of(key), key.number() < 5 ? LONG_STEPS : SLOW_STEPS));
    for (int i = 0; i < QUICK_THREADS; i++) {
      worker.repeat(Worker::quickKeys, 0);
    }
    node.locks().acquire("ready:" + ProcessHandle.current().pid(), Duration.ofMinutes(5)).close();
    System.out.println(READY);
    if (System.in.read() >= 0) {
      // What calls throw on a context that has closed is not the subject here.
      Thread.setDefaultUncaughtExceptionHandler((thread, late) -> {});
      node.close();
      Runtime.getRuntime().halt(0);
    }
  }

  /** Now and then two keys, in any order. One key is hot, so that leases are handed on. */
  private static List<Resource> quickKeys() {
    RandomGenerator random = ThreadLocalRandom.current();
    return Stream.generate(
            () -> random.nextInt(10) == 0 ? HOT : random.nextInt(Resource.QUICK.size()))
        .map(Resource.QUICK::get)
        .limit(random.nextInt(20) == 0 ? 2 : 1)
        .distinct()
        .toList();
  }

  private void repeat(Supplier<List<Resource>> keys, int steps) {
    Runnable loop =
        () -> {
          while (true) {
            attempt(keys.get(), steps);
            LockSupport.parkNanos(REST_NANOS);
          }
        };
    new Thread(loop).start();
  }

  private void attempt(List<Resource> keys, int steps) {
    RandomGenerator random = ThreadLocalRandom.current();
    // A short wait, so that a key stuck with a paused holder does not gather every thread.
    Duration wait = Duration.ofMillis(random.nextInt(10) == 0 ? 0 : steps > 0 ? 2_000 : 30);
    LockOptions options = keys.get(0).options(random).withWaitTime(wait);
    int permits = options.mode() == LockMode.SHARED ? options.permits() : 0;
    List<String> names = keys.stream().map(Resource::name).toList();
    // Some quick holders linger, or an overlap would have little chance to show.
    int stay = steps == 0 && random.nextInt(10) == 0 ? 1 : steps;
    Consumer<LockHandle> body =
        lock -> {
          history.increment(Counter.ACQUIRED);
          keys.forEach(key -> use(lock, key, permits, stay));
        };
    try {
      switch (permits > 0 ? 0 : random.nextInt(3)) {
        case 1 -> annotated.plain(names, () -> body.accept(locks.current()));
        case 2 -> annotated.transactional(names, () -> body.accept(locks.current()));
        default -> {
          try (LockHandle lock = locks.acquire(names, options)) {
            body.accept(lock);
          }
        }
      }
    } catch (LockBusyException e) {
      history.increment(Counter.BUSY);
    } catch (LockUnavailableException e) {
      history.increment(Counter.UNAVAILABLE);
    } catch (LockLostException e) {
      history.increment(Counter.LOST);
    }
  }

  /** Writes even when the lock is known to be lost, as a holder that was paused just then would. */
  private void use(LockHandle lock, Resource key, int permits, int steps) {
    int row = history.begin(key, permits, lock.fencingToken(key.name()));
    observe(lock, row);
    OptionalInt value = register.read(key, row);
    for (int i = 0; i < steps && observe(lock, row); i++) {
      LockSupport.parkNanos(STEP_NANOS);
    }
    if (permits > 0) {
      observe(lock, row);
      return;
    }
    OptionalInt written = value.isEmpty() ? value : register.write(key, row, value.getAsInt() + 1);
    written.ifPresentOrElse(
        accepted -> history.wrote(row, accepted), () -> history.increment(Counter.FENCED_OFF));
    if (observe(lock, row) && written.isEmpty()) {
      history.wrote(row, Tenure.REFUSED_IN_LEASE);
    }
  }

  private boolean observe(LockHandle lock, int row) {
    long before = System.nanoTime();
    boolean held = lock.isHeld();
    if (held) {
      history.heldAt(row, before);
    }
    return held;
  }

  static class Annotated {
    @DistributedLock(key = "#p0", waitTime = "300ms")
    public void plain(List<String> keys, Runnable body) {
      body.run();
    }

    @DistributedLock(key = "#p0", waitTime = "300ms")
    @Transactional
    public void transactional(List<String> keys, Runnable body) {
      body.run();
    }
  }

  @EnableTransactionManagement
  static class Transactions {
    @Bean
    PlatformTransactionManager transactionManager() {
      var pool = JdbcConnectionPool.create("jdbc:h2:mem:chaos", "", "");
      pool.setMaxConnections(QUICK_THREADS + Resource.SLOW.size());
      return new JdbcTransactionManager(pool);
    }
  }
}
