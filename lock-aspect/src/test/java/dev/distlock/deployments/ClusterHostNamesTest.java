package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;

import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;

@Tag("matrix")
class ClusterHostNamesTest extends Fixture {
  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void locksWorkWhereCertificatesNameOnlyTheAnnouncedHosts(String client) throws Exception {
    String args =
        "--cluster-enabled yes --tls-cluster yes --cluster-announce-ip 127.0.0.1 --cluster-announce-hostname localhost --cluster-preferred-endpoint-type hostname";
    TlsRedis redis = own(new TlsRedis("dns:localhost", args.split(" ", -1)));
    var commands = redis.server().commands();
    commands.clusterAddSlots(IntStream.range(0, 16_384).toArray());
    eventually().until(() -> commands.clusterInfo().contains("cluster_state:ok"));
    String seed = "localhost:" + redis.springProperties().get("spring.data.redis.port");

    var settings =
        with(
            redis.springProperties(),
            "spring.data.redis.cluster.nodes=" + seed,
            "spring.data.redis.client-type=" + client);
    LockNode node = own(LockNode.start(settings, Ssl.class));

    node.locks().acquire(KEY, Duration.ofSeconds(5)).close();
  }

  @ImportAutoConfiguration(SslAutoConfiguration.class)
  static class Ssl {}
}
