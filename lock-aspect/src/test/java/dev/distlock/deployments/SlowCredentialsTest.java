package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.faults.Fixture;
import dev.distlock.internal.Waits;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.SslOptions;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslManagerBundle;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import redis.clients.jedis.DefaultRedisCredentials;

/** A credentials provider may block while it fetches a token, each time that a connection opens. */
@Tag("matrix")
class SlowCredentialsTest extends Fixture {

  /** Gives the password at once, until it is made slow or told to fail. */
  static class Vault {
    final AtomicInteger calls = new AtomicInteger();
    final AtomicBoolean slow = new AtomicBoolean();
    final AtomicBoolean failing = new AtomicBoolean();
    final Sinks.Many<RedisCredentials> renewals = Sinks.many().replay().latest();

    String password() {
      calls.incrementAndGet();
      Waits.poll(() -> !slow.get(), Duration.ofSeconds(3));
      if (failing.get()) {
        throw new IllegalStateException("the vault is sealed");
      }
      return "secret";
    }

    RedisCredentials login() {
      return RedisCredentials.just("app", password());
    }
  }

  static class Factory {
    @Bean
    RedisConnectionFactory redisConnectionFactory(
        Vault vault,
        @Value("${spring.data.redis.port}") int port,
        @Value("${provider}") String kind) {
      var server = new RedisStandaloneConfiguration(Ports.HOST, port);
      if (kind.equals("jedis")) {
        var client = JedisClientConfiguration.builder();
        client.customize(
            jedis ->
                jedis.credentialsProvider(
                    () -> new DefaultRedisCredentials("app", vault.password())));
        return new JedisConnectionFactory(server, client.build());
      }
      var options =
          ClientOptions.builder()
              .reauthenticateBehavior(ClientOptions.ReauthenticateBehavior.ON_NEW_CREDENTIALS);
      return new LettuceConnectionFactory(
          server,
          LettuceClientConfiguration.builder()
              .clientOptions(options.build())
              .redisCredentialsProviderFactory(providers(kind, vault))
              .build());
    }

    static RedisCredentialsProviderFactory providers(String kind, Vault vault) {
      return new RedisCredentialsProviderFactory() {
        @Override
        public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration settings) {
          return provider(kind, vault);
        }
      };
    }

    private static RedisCredentialsProvider provider(String kind, Vault vault) {
      return switch (kind) {
        case "supplier" -> RedisCredentialsProvider.from(vault::login);
        case "immediate" ->
            (RedisCredentialsProvider.ImmediateRedisCredentialsProvider) vault::login;
        default ->
            new RedisCredentialsProvider() {
              @Override
              public Mono<RedisCredentials> resolveCredentials() {
                return Mono.just(vault.login());
              }

              @Override
              public boolean supportsStreaming() {
                return true;
              }

              @Override
              public Flux<RedisCredentials> credentials() {
                return vault.renewals.asFlux();
              }
            };
      };
    }
  }

  static class OverTls {
    @Bean
    RedisConnectionFactory redisConnectionFactory(
        Vault vault, SslBundles bundles, @Value("${spring.data.redis.port}") int port) {
      var server = new RedisStandaloneConfiguration(Ports.HOST, port);
      server.setDatabase(2);
      SslManagerBundle managers = bundles.getBundle("redis").getManagers();
      SslOptions tls =
          SslOptions.builder()
              .keyManager(managers.getKeyManagerFactory())
              .trustManager(managers.getTrustManagerFactory())
              .build();
      return new LettuceConnectionFactory(
          server,
          LettuceClientConfiguration.builder()
              .clientName("shop")
              .clientOptions(ClientOptions.builder().sslOptions(tls).build())
              .redisCredentialsProviderFactory(Factory.providers("supplier", vault))
              .useSsl()
              .build());
    }
  }

  /** Without INFO, a node opens a connection each second. */
  @ParameterizedTest
  @ValueSource(strings = {"supplier", "immediate", "streaming", "jedis"})
  void providerThatTakesThreeSecondsHoldsUpNoRenewal(String provider) {
    LockNode node = start(own(Acl.startServer(Acl.LEAST + " -info")), provider);
    Vault vault = node.bean(Vault.class);

    try (LockHandle lock = take(node.locks(), KEY, lease(1))) {
      vault.slow.set(true);
      int before = vault.calls.get();
      eventually().until(() -> vault.calls.get() > before);

      assertHeldFor(2, lock);
    } finally {
      vault.slow.set(false);
    }
  }

  @Test
  void overlappingAttemptsToConnectShareOneCallOfASlowProvider() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));
    LockNode node = start(redis, "supplier");
    Vault vault = node.bean(Vault.class);
    vault.slow.set(true);
    vault.calls.set(0);

    redis.commands().clientKill(KillArgs.Builder.user("app"));

    node.locks().acquire(KEY, PATIENTLY).close();
    assertThat(vault.calls.get()).isBetween(1, 2);
    vault.slow.set(false);
  }

  @Test
  void providersFailureIsShownAndIsNotRemembered() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));
    LockNode node = start(redis, "supplier");
    node.bean(Vault.class).failing.set(true);

    redis.commands().clientKill(KillArgs.Builder.user("app"));

    eventually()
        .untilAsserted(
            () -> assertUnavailable(node.locks(), KEY).withStackTraceContaining("sealed"));
    node.bean(Vault.class).failing.set(false);
    node.locks().acquire(KEY, PATIENTLY).close();
  }

  @Test
  void streamedCredentialsReachAnOpenConnection() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));
    LockNode node = start(redis, "streaming");

    node.bean(Vault.class).renewals.tryEmitNext(RedisCredentials.just("default", "admin"));

    eventually().until(() -> !redis.commands().clientList().contains("user=app"));
    take(node.locks(), KEY).close();
  }

  @Test
  void connectionWithAProviderKeepsItsTlsDatabaseAndName() throws Exception {
    TlsRedis redis = own(new TlsRedis());
    Acl.addUser(redis.server(), Acl.CAUTIOUS);
    var settings = redis.springProperties();

    LockNode node =
        own(LockNode.start(settings, Vault.class, ClusterHostNamesTest.Ssl.class, OverTls.class));

    node.locks().acquire(KEY, PATIENTLY).close();
    assertThat(redis.server().commands().clientList())
        .containsPattern("name=shop .* db=2 .* user=app");
  }

  private LockNode start(RedisServer redis, String provider) {
    var settings = with(redis.springProperties(), "provider=" + provider);
    LockNode node = own(LockNode.start(settings, Vault.class, Factory.class));
    node.locks().acquire("first", PATIENTLY).close();
    return node;
  }
}
