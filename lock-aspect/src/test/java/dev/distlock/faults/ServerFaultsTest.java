package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.RedisBusyException;
import io.lettuce.core.ScriptOutputType;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

class ServerFaultsTest extends Fixture {

  private final RedisServer redis =
      own(RedisServer.start("--dbfilename", "kept.rdb", "--rdbcompression", "no"));
  private final LockNode node = readyNode(redis.springProperties());
  private final DistributedLocks locks = node.locks();

  @Test
  void flushedScriptCacheGoesUnnoticed() {
    LockHandle lock = take(locks, KEY);
    redis.commands().scriptFlush();
    lock.close();
    assertThat(redis.commands().get(REDIS_KEY)).isNull();

    redis.commands().scriptFlush();
    take(locks, KEY).close();
  }

  @Test
  void applicationStartsWhileRedisIsDownAndLocksOnceItIsUp() {
    FaultProxy proxy = own(FaultProxy.start(redis.port()));
    proxy.refuseNew();
    DistributedLocks early = node(proxy.springProperties()).locks();
    assertUnavailable(early, KEY).withMessageContaining("spring.data.redis");

    proxy.heal();

    assertRecovers(early);
  }

  @Test
  @SuppressWarnings("deprecation") // The one way from a blocking API to its connection.
  void renewalsRefusedAsBusyAreRetriedWithinTheLease() {
    redis.commands().configSet("lua-time-limit", "10");
    var blocker = redis.binaryCommands().getStatefulConnection().async();
    try (LockHandle lock = take(locks, KEY, lease(4))) {
      blocker.eval("while true do end", ScriptOutputType.STATUS);
      eventually().until(this::isBusy);
      assertUnavailable(locks, "other").withMessageContaining("BUSY");

      redis.commands().scriptKill();

      assertRecovers(locks);
      assertHeldFor(2, lock);
    }
  }

  @Test
  void holderOutlastsARestartThatLoadsItsLock() {
    // A loading server answers after each 2 MB.
    IntStream.range(0, 120).forEach(i -> redis.commands().setrange("k" + i, 512 * 1024, "x"));
    try (LockHandle lock = take(locks, KEY)) {
      redis.commands().save();
      redis.kill();
      Background<?> loaded =
          Background.start(
              () -> {
                redis.restart("--key-load-delay", "25000");
                return redis;
              });
      assertUnavailable(locks, "other").withMessageContaining("LOADING");

      loaded.result();

      assertRecovers(locks);
      assertThat(lock.isHeld()).isTrue();
    }
  }

  @Test
  void readOnlyServerIsUnavailableUntilItIsAPrimaryAgain() {
    FaultProxy silentPrimary = own(FaultProxy.start(redis.port()));
    silentPrimary.blackHoleNew();
    try (LockHandle lock = take(locks, KEY)) {
      redis.commands().replicaof(Ports.HOST, silentPrimary.port());
      assertUnavailable(locks, "other").withMessageContaining("READONLY");

      redis.commands().replicaofNoOne();

      assertRecovers(locks);
      assertThat(lock.isHeld()).isTrue();
    }
  }

  @Test
  void outOfMemoryRefusesNewLocksWhileHoldersRenewAndRelease() {
    LockHandle writer = take(locks, KEY, lease(2));
    LockHandle reader = take(locks, "shared", lease(2).shared());
    LockHandle secondReader = take(locks, "shared", lease(2).shared());
    redis.commands().configSet("maxmemory", "1");

    assertHeldFor(3, writer, reader, secondReader);
    assertThat(node.bean(LockRuntime.class).engine().isAvailable()).isFalse();
    List.of(writer, reader, secondReader).forEach(LockHandle::close);
    assertThat(redis.commands().exists(REDIS_KEY, "lock:shared")).isZero();
    assertUnavailable(locks, "other").withMessageContaining("OOM");

    redis.commands().configSet("maxmemory", "0");
    assertRecovers(locks);
  }

  @Test
  void outOfMemoryStillShortensAReleasedLockToItsMinimumHold() {
    Duration minHold = Duration.ofSeconds(10);
    LockHandle lock = take(locks, KEY, LockOptions.defaults().withMinHoldTime(minHold));
    redis.commands().configSet("maxmemory", "1");

    lock.close();

    assertThat(redis.commands().pttl(REDIS_KEY)).isBetween(1L, minHold.toMillis() + 1);
  }

  @Test
  void keyOfAnotherTypeFailsOnlyItsOwnCall() {
    redis.commands().rpush("lock:7", "the user's data");
    Jobs jobs = node.bean(Jobs.class);

    List<String> outcomes =
        Flux.range(0, 100)
            .flatMap(
                i ->
                    jobs.echo(i.toString())
                        .onErrorResume(
                            LockUnavailableException.class, e -> Mono.just(e.getMessage())))
            .filter(outcome -> !outcome.matches("\\d+"))
            .collectList()
            .block();

    assertThat(outcomes).singleElement().asString().contains("WRONGTYPE", "key-prefix");
    assertThat(redis.commands().lrange("lock:7", 0, -1)).containsExactly("the user's data");
  }

  private boolean isBusy() {
    try {
      redis.commands().get(REDIS_KEY);
      return false;
    } catch (RedisBusyException e) {
      return true;
    }
  }
}
