package dev.distlock.internal.redis.client;

import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.lettuce.core.RedisURI;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.BeansException;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.JedisClientConfig;

/** Nothing here connects. The tests of deployments show that the real drivers' fields fit. */
class DriverFieldsTest {
  @SuppressWarnings("unused") // Read by reflection.
  private static final class ChangedClient {
    private final String redisURI = "a text";
    private final List<String> initialUris = List.of("a text");
  }

  @Test
  void fieldThatHasGoneIsNamedWithItsCauseAndTheFix() {
    assertThatIllegalStateException()
        .isThrownBy(() -> DriverFields.jedisConfig(new ChangedClient(), JedisClientConfig.class))
        .withMessageContainingAll(
            "'clientConfig'", "ChangedClient", "cannot be read", "@LockConnectionFactory")
        .withCauseInstanceOf(BeansException.class);
  }

  @Test
  void fieldOfAnotherTypeIsRefused() {
    assertThatIllegalStateException()
        .isThrownBy(() -> DriverFields.lettuceUri(new ChangedClient(), RedisURI.class))
        .withMessageContainingAll("'redisURI'", "java.lang.String", "io.lettuce.core.RedisURI");
    assertThatIllegalStateException()
        .isThrownBy(() -> DriverFields.lettuceClusterUris(new ChangedClient(), RedisURI.class))
        .withMessageContainingAll("'initialUris'", "java.lang.String", "io.lettuce.core.RedisURI");
  }

  /** The fields of a proxy that subclasses the factory are empty. */
  @Test
  void factoryWhoseSettingsCannotBeReadGetsNoDriver() {
    ProxyFactory proxies = new ProxyFactory(new JedisConnectionFactory());
    proxies.setProxyTargetClass(true);
    var factory = (JedisConnectionFactory) proxies.getProxy();

    assertThatIllegalStateException()
        .isThrownBy(() -> RedisDriver.of(factory, Thread::new))
        .withMessageContainingAll("'clientConfig'", "holds nothing");
  }
}
