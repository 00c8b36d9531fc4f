package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockUnavailableException;
import dev.distlock.deployments.Acl;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import reactor.core.publisher.Mono;

/** The limits of managed services, imitated on a real server. */
@Tag("matrix")
class ManagedRedisTest extends RecoveryFixture {
  private static final String NO_INFO_NO_WAIT = Acl.LEAST + " -info -wait";

  @Test
  void locksSurviveASnapshotWithoutInfoWaitOrKeylessScripts(@TempDir Path data) throws IOException {
    RedisServer redis =
        own(
            RedisServer.start(
                ("--slowlog-log-slower-than 0 --slowlog-max-len 9999 --user app on >secret "
                        + NO_INFO_NO_WAIT)
                    .split(" ", -1)));
    LockNode one = readyNode(Acl.asUser(redis.springProperties()));
    LockNode two = readyNode(Acl.asUser(redis.springProperties()));
    awaitRoll(2, one, two);
    Runnable restore = snapshot(redis, data);
    LockHandle lock = take(one.locks(), KEY);

    restore.run();

    assertLocksFlowWithin(Duration.ofSeconds(2), two);
    assertStillHeld(two, lock);
    lock.close();
    assertThat(redis.commands().slowlogGet(9_999))
        .<List<?>>extracting(entry -> (List<?>) ((List<?>) entry).get(3))
        .filteredOn(words -> words.get(0).toString().startsWith("EVAL"))
        .isNotEmpty()
        .noneMatch(words -> words.get(2).equals("0"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " -info"})
  void nodesFollowAnAddressToAPromotedReplicaThoughTheOldPrimaryAnswers(String denied) {
    String[] user = ("--user app on >secret " + Acl.LEAST + denied).split(" ", -1);
    RedisServer old = own(RedisServer.start(user));
    RedisServer successor = own(old.startReplica(user));
    FaultProxy address = own(FaultProxy.start(old.port()));
    LockNode one = readyNode(Acl.asUser(address.springProperties()));
    successor.commands().replicaofNoOne();
    LockHandle missed = take(one.locks(), KEY);

    address.redirect(successor.port());
    LockNode newcomer = readyNode(Acl.asUser(address.springProperties()));

    assertStillHeld(newcomer, missed);
    missed.close();
  }

  @Test
  void addressWithShardsBehindItStopsStartUpAndNamesTheCure() {
    RedisServer shards = own(RedisServer.start("--cluster-enabled", "yes"));
    shards.commands().clusterAddSlots(IntStream.range(0, 16_384).toArray());
    eventually().until(() -> shards.commands().clusterInfo().contains("cluster_state:ok"));

    assertThatThrownBy(() -> node(shards.springProperties()))
        .hasStackTraceContaining("key-prefix: \"{lock}:\"");
    take(readyNode(shards.springProperties(), "distributed-lock.key-prefix={lock}:").locks(), KEY)
        .close();
  }

  @Test
  void replicaAsTheHostStopsStartUpWhereTheApplicationReadsFromReplicas() {
    RedisServer replica = own(own(RedisServer.start()).startReplica());

    assertThatThrownBy(
            () ->
                node(
                    replica.springProperties(),
                    "spring.data.redis.lettuce.read-from=replica-preferred"))
        .hasStackTraceContaining("names a replica");
  }

  @Test
  void slowCredentialsGetTheApplicationsConnectTimeout() {
    RedisServer redis = own(RedisServer.start("--requirepass", "secret"));

    LockNode node = own(LockNode.start(redis.springProperties(), SlowCredentials.class));

    node.locks().acquire(KEY, PATIENTLY).close();
    assertThat(storeOf(node).rolls().get(0).state()).isEqualTo(RollStatus.State.OPEN);
  }

  static class SlowCredentials {
    @Bean
    LettuceConnectionFactory redisConnectionFactory(@Value("${spring.data.redis.port}") int port) {
      var slow =
          new RedisCredentialsProviderFactory() {
            @Override
            public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration settings) {
              return () ->
                  Mono.just(RedisCredentials.just(null, "secret"))
                      .delayElement(Duration.ofMillis(1_500));
            }
          };
      return new LettuceConnectionFactory(
          new RedisStandaloneConfiguration(Ports.HOST, port),
          LettuceClientConfiguration.builder().redisCredentialsProviderFactory(slow).build());
    }
  }

  @Test
  void holderFollowsAnAddressToAnUnrelatedServerThoughTheOldOneAnswers() {
    FaultProxy address = own(FaultProxy.start(own(RedisServer.start()).port()));
    RedisServer unrelated = own(RedisServer.start());
    LockNode node = readyNode(address.springProperties());
    LockHandle lock = take(node.locks(), KEY);

    address.redirect(unrelated.port());

    eventually().until(() -> unrelated.commands().get(REDIS_KEY) != null);
    lock.close();
  }

  @Test
  void newcomerWithoutInfoDoesNotTrustDataThatNoOtherNodeConfirms(@TempDir Path data)
      throws IOException {
    RedisServer redis =
        own(RedisServer.start(("--user app on >secret " + NO_INFO_NO_WAIT).split(" ", -1)));
    FaultProxy link = own(FaultProxy.start(redis.port()));
    LockNode holder = readyNode(Acl.asUser(link.springProperties()));
    Runnable restore = snapshot(redis, data);
    LockHandle lock = take(holder.locks(), KEY);
    cut(link);
    restore.run();

    LockNode newcomer = node(Acl.asUser(redis.springProperties()));

    assertThatExceptionOfType(LockUnavailableException.class)
        .isThrownBy(() -> newcomer.locks().acquire(KEY, Duration.ofSeconds(5)))
        .withStackTraceContaining("Waiting for");
    link.heal();
    assertLocksFlowWithin(Duration.ofSeconds(2), newcomer);
    lock.close();
  }
}
