package dev.distlock.deployments;

import static dev.distlock.faults.Fixture.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.contract.SmokeContract;
import dev.distlock.contract.WholeContract;
import dev.distlock.testkit.ClusterRedis;
import dev.distlock.testkit.RedisDeployment;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.SentinelRedis;
import io.lettuce.core.AclSetuserArgs;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;

/** The whole contract on each topology and driver, and smoke tests on their variants. */
@Tag("matrix")
class ContractMatrixTest {

  private static final String JEDIS = "spring.data.redis.client-type=jedis";

  abstract static class On<T extends RedisDeployment> extends SmokeContract {
    @AutoClose final T redis;
    private final String[] settings;

    On(T redis, String... settings) {
      this.redis = redis;
      this.settings = settings;
    }

    @Override
    protected Map<String, String> properties() {
      return with(redis.springProperties(), settings);
    }
  }

  abstract static class OnRedisson<T extends RedisDeployment> extends On<T> {
    OnRedisson(T redis) {
      super(redis);
    }

    @Override
    protected Class<?>[] extraBeans() {
      return new Class<?>[] {Factories.OfRedisson.class};
    }
  }

  abstract static class OnDatabaseFive extends On<RedisServer> {
    OnDatabaseFive(String client) {
      super(RedisServer.start("--requirepass", "p@ss:/w"), "spring.data.redis.database=5", client);
    }

    @Test
    void locksAreKeptInThatDatabaseOnly() {
      try (LockHandle lock = fleet().hold(0, "here")) {
        assertThat(redis.commands().info("keyspace"))
            .as(lock.key())
            .contains("db5:")
            .doesNotContain("db0:");
      }
    }
  }

  abstract static class AsLeastPrivilegedUser<T extends RedisDeployment> extends On<T> {
    private final List<RedisServer> servers;

    AsLeastPrivilegedUser(
        T redis, Function<T, List<RedisServer>> servers, String moreRules, String... settings) {
      super(redis, settings);
      this.servers = servers.apply(redis);
      this.servers.forEach(server -> Acl.addUser(server, Acl.LEAST + moreRules));
    }

    @Override
    protected Map<String, String> properties() {
      return Acl.asUser(super.properties());
    }

    /** A denied PUBLISH, SUBSCRIBE or INFO would fail no test, as the library does without. */
    @AfterAll
    void scriptsRanAsThatUserAndNothingWasDenied() {
      assertThat(servers)
          .flatMap(server -> server.commands().clientList().lines().toList())
          .filteredOn(client -> client.contains(" cmd=eval") || client.contains(" cmd=wait"))
          .isNotEmpty()
          .allMatch(client -> client.contains(" user=app"));
      assertThat(servers)
          .flatMap(server -> server.commands().aclLog())
          .map(denial -> denial.get("object").toString())
          .allMatch(driversGreeting -> driversGreeting.startsWith("client"));
    }
  }

  @Nested
  class PasswordAndDatabase extends OnDatabaseFive {
    PasswordAndDatabase() {
      super("spring.data.redis.client-type=lettuce");
    }
  }

  @Nested
  class JedisPasswordAndDatabase extends OnDatabaseFive implements WholeContract {
    JedisPasswordAndDatabase() {
      super(JEDIS);
    }
  }

  @Nested
  class LeastPrivilegedUser extends AsLeastPrivilegedUser<RedisServer> {
    LeastPrivilegedUser() {
      super(RedisServer.start(), List::of, "");
    }
  }

  @Nested
  class UserWithoutChannelsOrDangerousCommands extends On<RedisServer> {
    UserWithoutChannelsOrDangerousCommands() {
      super(Acl.startServer(Acl.CAUTIOUS));
    }

    @Override
    protected Map<String, String> properties() {
      return Acl.asUser(super.properties());
    }
  }

  @Nested
  class ServerThatCanEvict extends On<RedisServer> implements WholeContract {
    ServerThatCanEvict() {
      super(RedisServer.start("--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru"));
    }
  }

  @Nested
  class MutualTls extends On<TlsRedis> {
    MutualTls() throws Exception {
      super(new TlsRedis());
    }

    @Override
    protected Class<?>[] extraBeans() {
      return new Class<?>[] {SslAutoConfiguration.class};
    }
  }

  @Nested
  class Sentinel extends AsLeastPrivilegedUser<SentinelRedis> implements WholeContract {
    Sentinel() {
      super(
          SentinelRedis.start(),
          SentinelRedis::nodes,
          " +select",
          "spring.data.redis.database=2",
          "spring.data.redis.sentinel.password=watch");
      var password = new AclSetuserArgs().addPassword("watch");
      redis.sentinels().forEach(sentinel -> sentinel.commands().aclSetuser("default", password));
    }
  }

  @Nested
  class Cluster extends AsLeastPrivilegedUser<ClusterRedis> implements WholeContract {
    Cluster() {
      super(ClusterRedis.startWithReplicas(), ClusterRedis::nodes, " +cluster|nodes");
    }
  }

  @Nested
  class ClusterWithHashTaggedPrefix extends On<ClusterRedis> implements WholeContract {
    ClusterWithHashTaggedPrefix() {
      super(ClusterRedis.start(), "distributed-lock.key-prefix={app}:");
    }
  }

  @Nested
  class JedisCluster extends On<ClusterRedis> implements WholeContract {
    JedisCluster() {
      super(ClusterRedis.startWithReplicas(), JEDIS);
    }
  }

  @Nested
  class RedissonStandalone extends OnRedisson<RedisServer> {
    RedissonStandalone() {
      super(RedisServer.start());
    }
  }

  @Nested
  class RedissonCluster extends OnRedisson<ClusterRedis> implements WholeContract {
    RedissonCluster() {
      super(ClusterRedis.startWithReplicas());
    }
  }

  @Nested
  class StaticReplicaList extends On<RedisServer> implements WholeContract {
    @AutoClose private final RedisServer replica = redis.startReplica();

    StaticReplicaList() {
      super(RedisServer.start());
    }

    @Override
    protected Map<String, String> properties() {
      return with(super.properties(), "replica-port=" + replica.port());
    }

    @Override
    protected Class<?>[] extraBeans() {
      return new Class<?>[] {Factories.OfStaticReplicas.class};
    }
  }
}
