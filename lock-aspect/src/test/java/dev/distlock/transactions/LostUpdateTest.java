package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two nodes of four threads each read a counter and write it back. */
@Timeout(120)
class LostUpdateTest {

  private static final int THREADS = 8;
  private static final int ROUNDS = 8;
  private static final int ALL = THREADS * ROUNDS;

  @RegisterExtension static final LockedApp APP = new LockedApp();

  private static Postgres postgres;

  private interface Update {
    void run(Calls calls, String key, Work increment) throws Exception;
  }

  @AfterAll
  static void stopPostgres() throws Exception {
    if (postgres != null) {
      postgres.close();
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {Jdbc.class, Jpa.class})
  void noUpdateIsLostOnH2UnlessTheLockEndsBeforeTheTransaction(Class<?> access) throws Exception {
    compare(Database.newH2(), access);
  }

  @ParameterizedTest
  @ValueSource(classes = {Jdbc.class, Jpa.class})
  void noUpdateIsLostOnPostgresUnlessTheLockEndsBeforeTheTransaction(Class<?> access)
      throws Exception {
    Optional<Path> programs = Postgres.findPrograms();
    assumeTrue(programs.isPresent(), "PostgreSQL is not installed");
    if (postgres == null) {
      postgres = new Postgres(programs.get());
    }
    compare(postgres.url(), access);
  }

  private static void compare(String url, Class<?> access) throws Exception {
    Map<String, String> database = Map.of("database.url", url);
    try (LockNode one = APP.startNode(database, access);
        LockNode two = APP.startNode(database, access)) {
      List<LockNode> nodes = List.of(one, two);
      assertThat(count(nodes, Calls::lockedTransaction)).as("on one method").isEqualTo(ALL);
      assertThat(count(nodes, inLongerTransaction(Calls::waiting))).as("retained").isEqualTo(ALL);
      assertThat(count(nodes, inLongerTransaction(Calls::optingOut)))
          .as("with untilTransactionEnds = false")
          .isLessThan(ALL);
    }
  }

  private static Update inLongerTransaction(Update update) {
    return (calls, key, increment) ->
        calls.transaction(
            () -> {
              update.run(calls, key, increment);
              Thread.sleep(5); // the rest of the caller's work
            });
  }

  private static int count(List<LockNode> nodes, Update update) throws Exception {
    String key = LockedApp.newKey();
    LockNode first = nodes.get(0);
    first.bean(Calls.class).transaction(() -> first.bean(Counters.class).increment(key));
    List<Callable<Void>> callers = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) {
      LockNode node = nodes.get(i % nodes.size());
      callers.add(
          () -> {
            for (int round = 0; round < ROUNDS; round++) {
              update.run(
                  node.bean(Calls.class), key, () -> node.bean(Counters.class).increment(key));
            }
            return null;
          });
    }
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      for (Future<Void> caller : threads.invokeAll(callers)) {
        caller.get();
      }
    } finally {
      threads.shutdownNow();
    }
    return first.bean(Database.class).committed(key) - 1;
  }
}
