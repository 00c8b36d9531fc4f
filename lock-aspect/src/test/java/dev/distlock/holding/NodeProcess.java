package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.inParallel;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.LockOptions;
import dev.distlock.support.Fleet;
import dev.distlock.support.Locked;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.RedisServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.data.redis.core.StringRedisTemplate;

/** A node in a JVM of its own, which does one job on one key when it is told to go. */
final class NodeProcess {

  static final int INCREMENTS = 200;
  static final Duration MIN_HOLD = Duration.ofSeconds(2);

  enum Job {
    COUNT,
    HOLD,
    SHARE,
    HOLD_WITH_MINIMUM
  }

  private NodeProcess() {}

  static ChildJvm start(RedisServer redis, Job job, String key) {
    return ChildJvm.of(NodeProcess.class)
        .jvmArgs("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
        .properties(redis.springProperties())
        .args(job.name(), key)
        .start();
  }

  /** Starts the job once the node is ready, and returns {@link System#nanoTime} just before. */
  static long go(ChildJvm node) {
    node.awaitLine("ready", PATIENCE.multipliedBy(2));
    long start = System.nanoTime();
    node.send("go");
    return start;
  }

  /** Waits until the job is done or has its lock, and returns its last fencing token. */
  static long awaitToken(ChildJvm node) {
    return Long.parseLong(node.awaitLine("token ", PATIENCE).substring("token ".length()));
  }

  public static void main(String[] args) throws IOException {
    String key = args[1];
    Fleet node = new Fleet(1, Map.of());
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    System.out.println("ready");
    orders.readLine();

    LockOptions brief = LockOptions.defaults().withLeaseTime(Locked.SHORT_LEASE);
    long token =
        switch (Job.valueOf(args[0])) {
          case COUNT -> count(node, key);
          case HOLD -> node.acquire(0, key, brief).fencingToken();
          case SHARE -> node.acquire(0, key, brief.shared(3)).fencingToken();
          case HOLD_WITH_MINIMUM ->
              node.acquire(0, key, brief.withMinHoldTime(MIN_HOLD)).fencingToken();
        };
    System.out.println("token " + token);
    orders.readLine();
    System.exit(0);
  }

  /** Reads and writes a counter in two steps, so that any overlap loses an update. */
  private static long count(Fleet node, String key) {
    var values = node.node(0).bean(StringRedisTemplate.class).opsForValue();
    AtomicLong token = new AtomicLong();
    Locked.Body<Long, RuntimeException> increment =
        () -> {
          values.set(key, Integer.toString(Integer.parseInt(values.get(key)) + 1));
          return token.getAndSet(node.locks(0).current().fencingToken());
        };
    inParallel(
        4,
        thread -> {
          for (int i = 0; i < INCREMENTS / 4; i++) {
            node.locked(0).waiting(key, increment);
          }
        });
    return token.get();
  }
}
