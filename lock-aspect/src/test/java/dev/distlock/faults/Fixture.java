package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.assertj.core.api.ThrowableAssertAlternative;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Base of the tests that damage their servers, and so start their own. */
@Timeout(120)
public abstract class Fixture {

  protected static final String KEY = "job";
  protected static final String REDIS_KEY = "lock:" + KEY;
  protected static final Duration PATIENTLY = Duration.ofSeconds(30);

  private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();

  /** Returns a value of {@code spring.data.redis.client-type}. */
  protected String client() {
    return "lettuce";
  }

  /** Closes the resource after the test, last first. */
  protected <T extends AutoCloseable> T own(T resource) {
    owned.push(resource);
    return resource;
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!owned.isEmpty()) {

      List<LockNode> nodes = new ArrayList<>();
      while (owned.peek() instanceof LockNode node) {
        nodes.add(node);
        owned.pop();
      }
      if (nodes.isEmpty()) {
        owned.pop().close();
      }
      LockNode.closeTogether(nodes);
    }
  }

  /** Starts an application with a {@link Jobs} bean. Settings are {@code name=value}. */
  protected LockNode node(Map<String, String> redis, String... settings) {
    Map<String, String> base =
        with(
            redis,
            "spring.data.redis.client-type=" + client(),
            "spring.lifecycle.timeout-per-shutdown-phase=200ms");
    return own(LockNode.start(with(base, settings), Jobs.class));
  }

  /** Like {@link #node}, and returns once a first lock has gone through. */
  protected LockNode readyNode(Map<String, String> redis, String... settings) {
    LockNode node = node(redis, settings);
    node.locks().acquire("first", PATIENTLY).close();
    return node;
  }

  public static Map<String, String> with(Map<String, String> properties, String... settings) {
    Map<String, String> all = new HashMap<>(properties);
    for (String setting : settings) {
      int equals = setting.indexOf('=');
      all.put(setting.substring(0, equals), setting.substring(equals + 1));
    }
    return all;
  }

  protected static LockHandle take(DistributedLocks locks, String key) {
    return locks.acquire(key, Duration.ZERO);
  }

  protected static LockHandle take(DistributedLocks locks, String key, LockOptions options) {
    return locks.acquire(List.of(key), options);
  }

  protected static LockOptions lease(int seconds) {
    return LockOptions.defaults().withLeaseTime(Duration.ofSeconds(seconds));
  }

  protected static ThrowableAssertAlternative<LockUnavailableException> assertUnavailable(
      DistributedLocks locks, String key) {
    return assertThatExceptionOfType(LockUnavailableException.class)
        .isThrownBy(() -> take(locks, key));
  }

  protected static void assertRecovers(DistributedLocks locks) {
    Promise.RECOVERY.isKept(() -> take(locks, "recovered").close());
  }

  /** Watches the holders for so many seconds: longer than their lease, to see it renewed. */
  protected static void assertHeldFor(int seconds, LockHandle... holders) {
    eventually()
        .during(Duration.ofSeconds(seconds))
        .until(() -> List.of(holders).stream().allMatch(LockHandle::isHeld));
  }

  /** Returns once the node is the only one in the line for {@link #KEY}. */
  protected static Background<LockHandle> joinLine(LockNode node) {
    Background<LockHandle> turn = Background.start(() -> node.locks().acquire(KEY, PATIENTLY));
    awaitLineLength(node, 1);
    return turn;
  }

  protected static void awaitLineLength(LockNode observer, int places) {
    var store = observer.bean(LockRuntime.class).store();
    eventually()
        .ignoreExceptions()
        .until(() -> store.inspect(KEY).join().map(KeyStatus::lineLength).orElse(0) == places);
  }

  /** Counts the calls of a command, those made by scripts too. */
  protected static long calls(RedisServer redis, String command) {
    Matcher count =
        Pattern.compile("cmdstat_" + command + ":calls=(\\d+)")
            .matcher(redis.commands().info("commandstats"));
    return count.find() ? Long.parseLong(count.group(1)) : 0;
  }

  static List<Thread> lockThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("distributed-lock-"))
        .toList();
  }

  static long liveHeapBytes() {
    var memory = ManagementFactory.getMemoryMXBean();
    memory.gc();
    return memory.getHeapMemoryUsage().getUsed();
  }
}
