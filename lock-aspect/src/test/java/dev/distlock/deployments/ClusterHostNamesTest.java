package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;

import dev.distlock.DistributedLocks;
import dev.distlock.autoconfigure.DistributedLockAutoConfiguration;
import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

@Tag("matrix")
class ClusterHostNamesTest extends Fixture {
  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void locksWorkWhereCertificatesNameOnlyTheAnnouncedHosts(String client) throws Exception {
    TlsRedis redis = startCluster();
    String seed = seedOf(redis);

    var settings =
        with(
            redis.springProperties(),
            "spring.data.redis.cluster.nodes=" + seed,
            "spring.data.redis.client-type=" + client);
    LockNode node = own(LockNode.start(settings, Ssl.class));

    node.locks().acquire(KEY, Duration.ofSeconds(5)).close();
  }

  @Test
  void jedisWithTlsOnlyInItsSslOptionsDialsTheAnnouncedHosts() throws Exception {
    TlsRedis redis = startCluster();
    var factory =
        new JedisConnectionFactory(
            new RedisClusterConfiguration(List.of(seedOf(redis))),
            JedisClientConfiguration.builder()
                .customize(jedis -> jedis.sslOptions(redis.sslOptions()))
                .build());

    new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(DistributedLockAutoConfiguration.class))
        .withBean(JedisConnectionFactory.class, () -> factory)
        .run(
            app -> app.getBean(DistributedLocks.class).acquire(KEY, Duration.ofSeconds(5)).close());
  }

  private TlsRedis startCluster() throws Exception {
    String args =
        "--cluster-enabled yes --tls-cluster yes --cluster-announce-ip 127.0.0.1 --cluster-announce-hostname localhost --cluster-preferred-endpoint-type hostname";
    TlsRedis redis = own(new TlsRedis("dns:localhost", args.split(" ", -1)));
    var commands = redis.server().commands();
    commands.clusterAddSlots(IntStream.range(0, 16_384).toArray());
    eventually().until(() -> commands.clusterInfo().contains("cluster_state:ok"));
    return redis;
  }

  private static String seedOf(TlsRedis redis) {
    return "localhost:" + redis.springProperties().get("spring.data.redis.port");
  }

  @ImportAutoConfiguration(SslAutoConfiguration.class)
  static class Ssl {}
}
