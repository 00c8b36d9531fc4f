package dev.distlock.async;

import static org.awaitility.Awaitility.await;

import dev.distlock.DistributedLocks;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** An application and its Redis, shared by the tests of one class. */
public final class LockedApp implements BeforeAllCallback, AfterAllCallback {

  public static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Class<?>[] beans;
  private RedisServer redis;
  private LockNode node;

  public LockedApp(Class<?>... beans) {
    this.beans = beans;
  }

  public static String newKey() {
    return UUID.randomUUID().toString();
  }

  public static void until(Callable<Boolean> condition) {
    await().pollInSameThread().pollInterval(Duration.ofMillis(5)).atMost(PATIENCE).until(condition);
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    redis = RedisServer.start();
    node = startNode(Map.of(), beans);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    try {
      if (node != null) {
        node.close();
      }
    } finally {
      redis.close();
    }
  }

  /** Starts another application on the same Redis. */
  public LockNode startNode(Map<String, String> properties, Class<?>... beans) {
    Map<String, String> all = new HashMap<>(redis.springProperties());
    all.put("distributed-lock.redis-timeout", "10s");
    all.put("spring.lifecycle.timeout-per-shutdown-phase", "2s");
    all.putAll(properties);
    return LockNode.start(all, beans);
  }

  public <T> T bean(Class<T> type) {
    return node.bean(type);
  }

  public DistributedLocks locks() {
    return node.locks();
  }

  public RedisServer redis() {
    return redis;
  }

  public boolean isLocked(String key) {
    return redis.commands().exists("lock:" + key) == 1;
  }

  public void awaitFree(String key) {
    until(() -> !isLocked(key));
  }

  /** Takes the key as hand-written code on another machine would. */
  public void occupy(String key) {
    redis.commands().set("lock:" + key, "someone else");
  }

  /** Deletes the key. Its holder learns of that at the next renewal or confirmation. */
  public void delete(String key) {
    redis.commands().del("lock:" + key);
  }
}
