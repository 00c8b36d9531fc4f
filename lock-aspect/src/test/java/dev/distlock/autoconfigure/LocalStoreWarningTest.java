package dev.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;

class LocalStoreWarningTest {

  /** Like an application's main thread, it has no test framework on its stack. */
  private static final Executor MAIN_THREAD = task -> new Thread(task).start();

  @Test
  void localStoreWarnsOutsideATestThoughTestLibrariesArePresent() {
    assertThat(warnings(LockNode.LOCAL, MAIN_THREAD))
        .singleElement()
        .asString()
        .contains("distributed-lock.store is local", "nodes do not exclude each other");
  }

  @Test
  void localStoreIsSilentInATest() {
    assertThat(warnings(LockNode.LOCAL, Runnable::run)).isEmpty();
  }

  @Test
  void redisStoreIsSilent() {
    try (RedisServer redis = RedisServer.start()) {
      assertThat(warnings(redis.springProperties(), MAIN_THREAD)).isEmpty();
    }
  }

  private static List<String> warnings(Map<String, String> properties, Executor starter) {
    try (CapturedLog log = new CapturedLog(LocalStoreWarning.class.getName(), Level.WARN)) {
      CompletableFuture.runAsync(() -> LockNode.start(properties).close(), starter).join();
      return log.linesAbout("");
    }
  }
}
