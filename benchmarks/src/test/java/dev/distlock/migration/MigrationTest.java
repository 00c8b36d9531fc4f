package dev.distlock.migration;

import static dev.distlock.migration.Guard.assertBothRun;
import static dev.distlock.migration.Guard.assertExcludeEachOther;
import static dev.distlock.migration.Nodes.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType.PUB_SUB_LOCK;
import static org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType.SPIN_LOCK;

import com.baomidou.lock.exception.LockFailureException;
import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.migration.Nodes.NewNode;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** What docs/migrating.md says, tried on the real libraries. Redisson is in lock-aspect's tests. */
@Timeout(120)
class MigrationTest {
  private static final String SHEDLOCK = "job-lock:default:";

  @AutoClose private static final Nodes NODES = new Nodes();

  static Stream<Arguments> rows() {
    OldNode old = NODES.old();
    return Stream.of(
        arguments(named("StringRedisTemplate", old.stringTemplate()), "mutex:", "plain"),
        arguments(named("@Lock4j, one key", old.lock4jOneKey()), "lock4j:", "oneKey"),
        arguments(named("@Lock4j, two keys", old.lock4jTwoKeys()), "lock4j:", "twoKeys"),
        arguments(named("@Lock4j, no keys", old.lock4jNoKeys()), "lock4j:", "noKeys"),
        arguments(named("@Lock4j, no name", old.lock4jNoName()), "lock4j:", "noName"),
        arguments(named("LockTemplate", old.lockTemplate()), "", "plain"),
        arguments(named("SPIN_LOCK", old.registry(SPIN_LOCK)), "shop:", "plain"),
        arguments(named("PUB_SUB_LOCK", old.registry(PUB_SUB_LOCK)), "shop:", "plain"),
        arguments(named("ShedLock", old.shedLock("report", Duration.ZERO)), SHEDLOCK, "report"));
  }

  @ParameterizedTest
  @MethodSource("rows")
  void oldAndNewExcludeEachOtherWithTheSettingsInTheTable(Guard old, String prefix, String method)
      throws IOException {
    String key = NewNode.method(method).getAnnotation(DistributedLock.class).key();
    assertThat(Files.readString(Path.of("../docs/migrating.md")))
        .contains(
            "| `\"%s\"` | `%s` |"
                .formatted(prefix, key.replace(OldNode.Orders.class.getName(), "com.acme.Orders")));

    assertExcludeEachOther(old, NODES.migrated(0, prefix).guard(method));
  }

  @Test
  void defaultRedisTemplateSharesNoKeyThoughItsTextIsTheSame() {
    Guard old = NODES.old().defaultTemplate();

    assertBothRun(old, NODES.migrated(0, "mutex:").guard("plain"));
    old.holding(
        () ->
            assertThat(NODES.redis.binaryCommands().keys("*mutex:order:7".getBytes(UTF_8)))
                .singleElement()
                .satisfies(key -> assertThat(key).startsWith(0xAC, 0xED)));
  }

  @Test
  void newWaiterEntersAfterAnOldNodesRelease() {
    DistributedLocks locks = NODES.migrated(0, "shop:").locks();
    AtomicReference<CompletableFuture<LockHandle>> waiter = new AtomicReference<>();

    NODES.old().registry(SPIN_LOCK).holding(() -> waiter.set(joinLine(locks)));

    waiter.get().join().close();
  }

  @Test
  void keyPassesBetweenNewNodesWithoutBeingFreeForAnOldOne() {
    DistributedLocks next = NODES.migrated(1, "shop:").locks();
    LockHandle holder = NODES.migrated(0, "shop:").locks().acquire("order:7", PATIENCE);
    CompletableFuture<LockHandle> waiter = joinLine(next);

    holder.close();

    assertThat(NODES.old().registry(SPIN_LOCK).getsIn()).isFalse();
    waiter.join().close();
  }

  @Test
  void spinningWaiterEntersAfterANewNodesRelease() {
    AtomicReference<Future<?>> waiter = new AtomicReference<>();

    NODES
        .migrated(0, "shop:")
        .guard("plain")
        .holding(() -> waiter.set(sleepOn(NODES.old().registryLock(SPIN_LOCK))));

    assertThat(waiter.get()).succeedsWithin(PATIENCE);
  }

  static Stream<Arguments> silentReleases() {
    return Stream.of(
        arguments(named("a new node", NODES.migrated(0, "shop:").guard("plain"))),
        arguments(named("a SPIN_LOCK node", NODES.old().registry(SPIN_LOCK))));
  }

  @ParameterizedTest
  @MethodSource("silentReleases")
  void subscribedWaiterSleepsOnAFreeKeyUntilANodeWithBothLocksReleasesIt(Guard silent) {
    Guard both = both(NODES.old().registry(PUB_SUB_LOCK));
    AtomicReference<Future<?>> waiter = new AtomicReference<>();

    silent.holding(() -> waiter.set(sleepOn(NODES.old().registryLock(PUB_SUB_LOCK))));

    eventually().during(Duration.ofSeconds(1)).until(() -> !waiter.get().isDone());
    assertThat(both.getsIn()).isTrue();
    assertThat(waiter.get()).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void overdueShedLockJobFreesANewNodesLockUnlessItUpdatesSafely(boolean safeUpdate) {
    DistributedLocks locks = NODES.migrated(0, SHEDLOCK).locks();
    String name = "overdue-" + safeUpdate;
    SimpleLock overdue =
        NODES.old().shedLockProvider(safeUpdate).lock(OldNode.job(name, Duration.ZERO)).get();
    NODES.redis.commands().pexpire(SHEDLOCK + name, 1);
    LockHandle successor = locks.acquire(name, PATIENCE);

    overdue.unlock();

    assertThat(NODES.old().shedLock(name, Duration.ZERO).getsIn()).isEqualTo(!safeUpdate);
    if (safeUpdate) {
      successor.close();
    } else {
      eventually().until(() -> !successor.isHeld());
    }
  }

  @Test
  void minimumHoldOfEitherSideSkipsTheOthersRun() {
    Guard old = NODES.old().shedLock("nightly", Duration.ofMinutes(1));
    Guard migrated = NODES.migrated(0, SHEDLOCK).guard("nightly");

    assertThat(old.getsIn()).isTrue();
    assertThat(migrated.getsIn()).isFalse();

    NODES.redis.commands().del(SHEDLOCK + "nightly");
    assertThat(migrated.getsIn()).isTrue();
    assertThat(old.getsIn()).isFalse();
  }

  static Stream<Arguments> oldLocks() {
    OldNode old = NODES.old();
    return Stream.<Named<Supplier<Guard>>>of(
            named("StringRedisTemplate", old::stringTemplate),
            named("default RedisTemplate", old::defaultTemplate),
            named("LockTemplate", old::lockTemplate),
            named("SPIN_LOCK", () -> old.registry(SPIN_LOCK)),
            named("PUB_SUB_LOCK", () -> old.registry(PUB_SUB_LOCK)),
            named("ShedLock", () -> old.shedLock("report", Duration.ZERO)))
        .map(Arguments::of);
  }

  @ParameterizedTest
  @MethodSource("oldLocks")
  void nodeWithBothLocksExcludesTheDeployBeforeItAndTheOneAfter(Supplier<Guard> old) {
    assertBridges(old.get(), both(old.get()));
  }

  @Test
  void methodWithBothAnnotationsExcludesTheDeployBeforeItAndTheOneAfter() {
    Guard both = NODES.migrated(0, "lock:").guard("withBothAnnotations");

    assertBridges(
        NODES.old().lock4jOneKey(),
        Guard.refusingWith(LockFailureException.class, both::runIfFree));
  }

  @Test
  void bothLocksOnOneKeyRefuseEachOther() {
    Guard outer = NODES.migrated(0, "mutex:").guard("plain");

    assertThat(inside(outer, NODES.old().stringTemplate()).getsIn()).isFalse();
  }

  private static void assertBridges(Guard before, Guard both) {
    Guard after = NODES.migrated(1, "lock:").guard("plain");
    assertExcludeEachOther(before, both);
    assertExcludeEachOther(both, after);
    assertBothRun(before, after);
  }

  private static Guard both(Guard old) {
    return inside(NODES.migrated(0, "lock:").guard("plain"), old);
  }

  private static Guard inside(Guard outer, Guard inner) {
    return body -> outer.runIfFree(() -> inner.runIfFree(body));
  }

  /** Returns once a caller has a place in the line for order 7, which is kept in a ledger. */
  private static CompletableFuture<LockHandle> joinLine(DistributedLocks locks) {
    var waiter =
        CompletableFuture.supplyAsync(
            () -> locks.acquire("order:7", PATIENCE), call -> new Thread(call).start());
    eventually().until(() -> !NODES.redis.commands().keys("shop:*ledger:order:7").isEmpty());
    return waiter;
  }

  /** Returns once a caller has found the registry's lock busy, and has gone to sleep. */
  private static Future<?> sleepOn(Lock lock) {
    FutureTask<?> call =
        new FutureTask<>(
            () -> {
              lock.lock();
              try {
                return true;
              } finally {
                lock.unlock();
              }
            });
    Thread waiter = new Thread(call);
    waiter.start();
    eventually().until(() -> sleepsInTheRegistry(waiter));
    return call;
  }

  /** A thread that waits for Redis, or for its subscription, waits in some other class. */
  private static boolean sleepsInTheRegistry(Thread thread) {
    ThreadInfo now = ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId(), 20);
    return now.getThreadState() == Thread.State.TIMED_WAITING
        && Stream.of(now.getStackTrace())
            .map(StackTraceElement::getClassName)
            .filter(name -> name.startsWith("org.") || name.startsWith("io."))
            .limit(1)
            .anyMatch(name -> name.startsWith(RedisLockRegistry.class.getName()));
  }

  private static ConditionFactory eventually() {
    return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(PATIENCE);
  }
}
