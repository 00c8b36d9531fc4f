package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.faults.Promise;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("matrix")
class EvictionTest extends RecoveryFixture {

  @ParameterizedTest
  @ValueSource(strings = {"volatile-lru", "volatile-ttl", "allkeys-lru"})
  void heldKeysAdmitNobodyUnderMemoryPressure(String policy) {
    RedisServer redis = own(RedisServer.start("--maxmemory", "8mb", "--maxmemory-policy", policy));

    assertHoldersSurvive(redis.springProperties(), List.of(redis));
  }

  @Test
  void heldKeysAdmitNobodyInAClusterUnderMemoryPressure() {
    ClusterRedis cluster = own(ClusterRedis.start());
    cluster.nodes().forEach(node -> node.commands().configSet(Map.of("maxmemory", "8mb")));
    cluster.nodes().forEach(node -> node.commands().configSet("maxmemory-policy", "volatile-lru"));

    assertHoldersSurvive(cluster.springProperties(), cluster.nodes());
  }

  @Test
  void readersWhoseLedgerAloneIsEvictedStillKeepWritersAndSurplusReadersOut() {
    RedisServer redis =
        own(RedisServer.start("--maxmemory", "8mb", "--maxmemory-policy", "volatile-lru"));
    LockNode node = readyNode(redis.springProperties());
    LockNode other = readyNode(redis.springProperties());
    evictVolatileKeys(redis);
    LockOptions twoPermits = LockOptions.defaults().shared(2);
    LockHandle first = take(node.locks(), KEY, twoPermits);
    LockHandle second = take(node.locks(), KEY, twoPermits);

    redis
        .binaryCommands()
        .del(redis.binaryCommands().keys("lock:*ledger:*".getBytes(UTF_8)).get(0));

    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(() -> take(other.locks(), KEY, twoPermits));
    first.close();
    assertStillHeld(other, second);
    second.close();
  }

  @Test
  void deletedKeyIsALossOnAServerThatHasEvictedNothing() {
    RedisServer redis = serverWithRoomToSpare();
    LockHandle lock = take(readyNode(redis.springProperties()).locks(), KEY);

    redis.commands().del(REDIS_KEY);

    Promise.LOSS_IS_TOLD.isKept(() -> assertThat(lock.isHeld()).isFalse());
  }

  @Test
  void releasedKeysLeaveNothingInTheRecord() {
    RedisServer redis = serverWithRoomToSpare();
    LockNode node = readyNode(redis.springProperties());
    byte[] roll = redis.binaryCommands().keys("lock:*roll".getBytes(UTF_8)).get(0);
    long fields = redis.binaryCommands().hlen(roll);

    LockHandle writer = take(node.locks(), KEY);
    LockHandle reader = take(node.locks(), "shared", LockOptions.defaults().shared());
    assertThat(redis.binaryCommands().hlen(roll)).isEqualTo(fields + 2);
    writer.close();
    reader.close();

    assertThat(redis.binaryCommands().hlen(roll)).isEqualTo(fields);
  }

  @Test
  void keyThatExpiresLeavesTheRecordAndAHeldOneStays() {
    RedisServer redis = serverWithRoomToSpare();
    LockNode node = readyNode(redis.springProperties());
    byte[] roll = redis.binaryCommands().keys("lock:*roll".getBytes(UTF_8)).get(0);
    Predicate<String> isRecorded =
        key -> redis.binaryCommands().hexists(roll, ("k:lock:" + key).getBytes(UTF_8));
    LockHandle held = take(node.locks(), "held");

    take(node.locks(), "resting", LockOptions.defaults().withMinHoldTime(Duration.ofSeconds(1)))
        .close();

    assertThat(isRecorded).accepts("held", "resting");
    eventually().atMost(PATIENTLY).until(() -> !isRecorded.test("resting"));
    assertThat(isRecorded).accepts("held");
    held.close();
  }

  @Test
  void clusterKeepsNoRecordOfAKeyThatWasReleasedOrHasExpired() {
    ClusterRedis cluster = own(ClusterRedis.start());
    cluster
        .nodes()
        .forEach(
            node ->
                node.commands()
                    .configSet(Map.of("maxmemory", "1gb", "maxmemory-policy", "volatile-lru")));
    LockNode node = readyNode(cluster.springProperties());
    LongSupplier records =
        () ->
            cluster.nodes().stream()
                .mapToLong(
                    server -> server.binaryCommands().keys("lock:*held".getBytes(UTF_8)).size())
                .sum();
    IntStream.range(0, 50).forEach(i -> node.locks().acquire("k" + i, PATIENTLY).close());
    assertThat(records.getAsLong()).isZero();

    // A minimum hold ends by expiry, as a dead node's hold does. These cover most slots.
    LockOptions resting = LockOptions.defaults().withMinHoldTime(Duration.ofMillis(500));
    Background.inParallel(
        8,
        thread ->
            IntStream.range(0, 1_000)
                .forEach(i -> take(node.locks(), thread + ":" + i, resting).close()));
    long stale = records.getAsLong();

    assertThat(stale).isGreaterThan(3_000);
    eventually()
        .pollInterval(Duration.ofMillis(500))
        .atMost(PATIENTLY)
        .until(() -> records.getAsLong() < stale - 10);
  }

  @Test
  void holderWhoseKeyAndRecordAreBothEvictedIsToldBeforeAnotherGetsIn() {
    RedisServer redis =
        own(RedisServer.start("--maxmemory", "8mb", "--maxmemory-policy", "allkeys-random"));
    LockNode node = readyNode(redis.springProperties());
    LockNode other = readyNode(redis.springProperties());
    awaitRoll(2, node, other);
    LockHandle lock = take(node.locks(), KEY);
    take(other.locks(), "raises the counter").close();

    var commands = redis.binaryCommands();
    commands.del(commands.keys("lock:*roll".getBytes(UTF_8)).get(0), REDIS_KEY.getBytes(UTF_8));

    assertLocksFlowWithin(Duration.ofSeconds(2), other);
    assertThat(other.locks().tryAcquire(KEY).isPresent()).isNotEqualTo(lock.isHeld());
  }

  /** It can evict, but has no need to. */
  private RedisServer serverWithRoomToSpare() {
    return own(RedisServer.start("--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru"));
  }

  private void assertHoldersSurvive(Map<String, String> settings, List<RedisServer> servers) {
    LockNode node = readyNode(settings);
    LockNode other = readyNode(settings);
    awaitRoll(2, node, other);
    LockHandle[] holders =
        IntStream.range(0, 200)
            .mapToObj(
                i ->
                    take(
                        node.locks(),
                        "k" + i,
                        i % 4 == 0 ? LockOptions.defaults().shared() : LockOptions.defaults()))
            .toArray(LockHandle[]::new);

    servers.forEach(EvictionTest::evictVolatileKeys);

    assertStillHeld(other, holders);
    Stream.of(holders).forEach(LockHandle::close);
  }

  /** Lowers the limit for a moment, so that Redis evicts all that its policy allows. */
  private static void evictVolatileKeys(RedisServer redis) {
    redis
        .commands()
        .eval("redis.pcall('SET', 'cached', 'value', 'EX', 600)", ScriptOutputType.STATUS);
    redis.commands().configSet("maxmemory", "1");
    eventually().until(() -> !redis.commands().info("keyspace").matches("(?s).*expires=[1-9].*"));
    redis.commands().configSet("maxmemory", "8mb");
    assertThat(redis.info("evicted_keys")).isNotEqualTo("0");
  }
}
