package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.Twemproxy;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.core.StringRedisTemplate;

/** What the manual says of twemproxy, beyond the contract. */
@Tag("matrix")
@EnabledIf("dev.distlock.testkit.Twemproxy#isInstalled")
class TwemproxyTest extends Fixture {
  /** Enough to fall on both shards. */
  private static final List<String> KEYS =
      IntStream.range(0, 20).mapToObj(number -> number + ":job").toList();

  private final List<RedisServer> shards =
      List.of(own(RedisServer.start()), own(RedisServer.start()));

  private LockNode behind(Twemproxy proxy, String... settings) {
    LockNode node =
        own(
            LockNode.start(
                with(proxy.springProperties(), settings), TwemproxyLettuceSamples.class));
    node.locks().acquire("first", PATIENTLY).close();
    return node;
  }

  private RedisServer shardWithTheLocks() {
    List<RedisServer> used = shards.stream().filter(each -> each.commands().dbsize() > 0).toList();
    assertThat(used).hasSize(1);
    return used.get(0);
  }

  /** Returns the keys that SETNX through the proxy can take while the library holds them. */
  private List<String> takenTwice(LockNode node, String prefix) {
    var values = node.bean(StringRedisTemplate.class).opsForValue();
    KEYS.forEach(key -> own(node.locks().acquire(key, PATIENTLY)));
    return KEYS.stream().filter(key -> values.setIfAbsent(prefix + key, "old")).toList();
  }

  /** Waits out a recovery, in which a call would be unavailable rather than busy. */
  private static void assertStillHeld(DistributedLocks other, LockHandle lock) {
    other.acquire("free", PATIENTLY).close();
    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(() -> other.acquire(lock.key(), Duration.ofSeconds(2)));
    assertThat(lock.isHeld()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void aDriversUsualGreetingFailsLocksAndTemplatesAlike(String client) {
    Twemproxy proxy = own(new Twemproxy(shards));
    LockNode node = node(proxy.springProperties(), "spring.data.redis.client-type=" + client);

    assertUnavailable(node.locks(), KEY).withMessageContaining("cannot connect to Redis");
    assertThatExceptionOfType(RedisConnectionFailureException.class)
        .isThrownBy(() -> node.bean(StringRedisTemplate.class).hasKey(KEY));
  }

  @Test
  void passwordInTheUrlLogsIn() {
    RedisServer shard = own(RedisServer.start("--requirepass", "secret"));
    Twemproxy proxy = own(new Twemproxy(List.of(shard), "redis_auth: secret"));

    LockNode node = behind(proxy, "spring.data.redis.url=redis://:secret@" + proxy.address());

    own(node.locks().acquire(KEY, PATIENTLY));
    assertThat(shard.commands().get(REDIS_KEY)).isNotNull();
  }

  @Test
  void allLocksAreOnOneShardSoSetNxThroughTheProxyMissesSome() {
    LockNode node = behind(own(new Twemproxy(shards)));
    RedisServer home = shardWithTheLocks();

    assertThat(takenTwice(node, "lock:")).isNotEmpty().hasSizeLessThan(KEYS.size());
    assertThat(KEYS).allMatch(key -> home.commands().get("lock:" + key).contains("@"));
  }

  @Test
  void aHashTagInThePrefixSharesEveryKeyWithSetNx() {
    Twemproxy proxy = own(new Twemproxy(shards, "hash_tag: '{}'"));
    LockNode node = behind(proxy, "distributed-lock.key-prefix={lock}:");

    assertThat(takenTwice(node, "{lock}:")).isEmpty();
    node.bean(StringRedisTemplate.class).opsForValue().setIfAbsent("{lock}:" + KEY, "old");
    assertThat(node.locks().tryAcquire(KEY)).isEmpty();
  }

  @Test
  void lockSurvivesARestartOfItsShardAlsoForANodeBehindAnotherProxy() {
    LockHandle lock = own(behind(own(new Twemproxy(shards))).locks().acquire(KEY, PATIENTLY));
    LockNode other = behind(own(new Twemproxy(shards)));

    shardWithTheLocks().restart();

    assertStillHeld(other.locks(), lock);
  }

  @Test
  void lockMovesToAnotherShardWhenTheOnlyProxyEjectsItsOwn() {
    Twemproxy proxy =
        own(new Twemproxy(shards, "auto_eject_hosts: true", "server_retry_timeout: 600000"));
    LockHandle lock = own(behind(proxy).locks().acquire(KEY, PATIENTLY));
    LockNode other = behind(proxy);
    RedisServer lost = shardWithTheLocks();
    RedisServer successor = shards.get(1 - shards.indexOf(lost));

    lost.kill();

    eventually().until(() -> successor.commands().get(REDIS_KEY) != null);
    assertStillHeld(other.locks(), lock);
  }

  @Test
  void proxiesThatPlaceKeysDifferentlyLetTwoNodesHoldOneKey() {
    LockNode one = behind(own(new Twemproxy(shards)));
    LockNode two = behind(own(new Twemproxy(List.of(shards.get(1), shards.get(0)))));

    LockHandle first = own(one.locks().acquire(KEY, PATIENTLY));
    LockHandle second = own(two.locks().acquire(KEY, PATIENTLY));

    assertThat(List.of(first, second)).allMatch(LockHandle::isHeld);
  }
}
