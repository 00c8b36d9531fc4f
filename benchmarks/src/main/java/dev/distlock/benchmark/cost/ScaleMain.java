package dev.distlock.benchmark.cost;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.benchmark.contestant.Application;
import dev.distlock.benchmark.contestant.Orders;
import dev.distlock.benchmark.load.ThisJvm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;

/** The JVM that {@link Scale} measures. It answers each command with one number. */
public final class ScaleMain {
  static final String REPLY = "REPLY ";

  /** The default. A run outlasts it, so that only renewal can keep the locks. */
  static final Duration LEASE = Duration.ofSeconds(30);

  private final ApplicationContext node = startNode();
  private final DistributedLocks otherNode = startNode().getBean(DistributedLocks.class);
  private final ForkJoinPool callers = new ForkJoinPool(64);
  private final List<LockHandle> held = new ArrayList<>();
  private final List<CompletableFuture<Void>> waiters = new ArrayList<>();

  private ScaleMain() {}

  public static void main(String[] args) {
    int status = 1;
    try (Scanner input = new Scanner(System.in, UTF_8)) {
      ScaleMain jvm = new ScaleMain();
      for (String command = input.next(); !command.equals("exit"); command = input.next()) {
        System.out.println(REPLY + jvm.obey(command, input));
      }
      status = 0;
    } catch (RuntimeException e) {
      e.printStackTrace(System.out);
    }
    System.exit(status);
  }

  private static ApplicationContext startNode() {
    return Application.start(Map.of(), Application.class, Orders.class);
  }

  private double obey(String command, Scanner input) {
    return switch (command) {
      case "hold" -> heapGrowth(() -> hold(input.nextInt()));
      case "release" -> releaseAndCountLosses();
      case "queue" -> heapGrowth(() -> queue(input.nextInt()));
      case "serve" -> millisToServeWaiters();
      case "cpu" -> ThisJvm.cpuMillis();
      default -> throw new IllegalArgumentException(command);
    };
  }

  private static double heapGrowth(Runnable action) {
    long before = ThisJvm.liveHeapBytes();
    action.run();
    return (double) (ThisJvm.liveHeapBytes() - before);
  }

  private void hold(int count) {
    DistributedLocks locks = node.getBean(DistributedLocks.class);
    LockOptions options = LockOptions.defaults().withLeaseTime(LEASE);
    IntStream ids = IntStream.range(0, count).parallel();
    held.addAll(
        callers
            .submit(
                () -> ids.mapToObj(id -> locks.acquire(List.of("held:" + id), options)).toList())
            .join());
  }

  private double releaseAndCountLosses() {
    StringRedisTemplate redis = node.getBean(StringRedisTemplate.class);
    int lostInRedis = held.size() - redis.keys("lock:held:*").size();
    long lostHere = held.stream().filter(handle -> !handle.isHeld()).count();
    callers
        .submit(() -> held.parallelStream().filter(LockHandle::isHeld).forEach(LockHandle::close))
        .join();
    held.clear();
    return (double) Math.max(lostInRedis, lostHere);
  }

  private void queue(int count) {
    held.add(otherNode.acquire("order:0", Duration.ofSeconds(5)));
    Orders orders = node.getBean(Orders.class);
    for (int i = 0; i < count; i++) {
      waiters.add(orders.waitingMono(0, () -> {}).toFuture());
    }
  }

  private double millisToServeWaiters() {
    if (waiters.stream().anyMatch(CompletableFuture::isDone)) {
      throw new IllegalStateException("A waiter ended while another node held its key");
    }
    long start = System.nanoTime();
    held.remove(0).close();
    waiters.forEach(CompletableFuture::join);
    waiters.clear();
    return (System.nanoTime() - start) / 1e6;
  }
}
