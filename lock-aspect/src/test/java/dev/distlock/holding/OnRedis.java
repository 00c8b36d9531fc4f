package dev.distlock.holding;

import dev.distlock.support.Fleet;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/** A Redis server and three nodes, shared by the tests of one class. */
@Timeout(90)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnRedis {

  /** Helper keys start with a byte that is not UTF-8, which decodes to this. */
  private static final String HELPER_MARK = "\uFFFD";

  final RedisServer redis = RedisServer.start();
  final Fleet fleet;

  OnRedis(Class<?>... beans) {
    fleet = new Fleet(3, redis.springProperties(), beans);
  }

  /** Returns the names of the locks that Redis has, of those that start with the text. */
  List<String> locksInRedis(String start) {
    return redis.commands().keys("lock:" + start + "*").stream()
        .map(key -> key.substring("lock:".length()))
        .filter(name -> !name.startsWith(HELPER_MARK))
        .toList();
  }

  static Map<String, String> with(Map<String, String> properties, String name, String value) {
    Map<String, String> more = new HashMap<>(properties);
    more.put(name, value);
    return more;
  }

  static Duration since(long nanoTime) {
    return Duration.ofNanos(System.nanoTime() - nanoTime);
  }

  @AfterAll
  void close() {
    try (redis) {
      fleet.close();
    }
  }
}
