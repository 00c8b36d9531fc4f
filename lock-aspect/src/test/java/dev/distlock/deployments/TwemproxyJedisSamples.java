package dev.distlock.deployments;

import org.springframework.boot.autoconfigure.data.redis.JedisClientConfigurationBuilderCustomizer;
import org.springframework.context.annotation.Bean;
import redis.clients.jedis.ClientSetInfoConfig;

/** The manual's code for Jedis behind twemproxy. */
class TwemproxyJedisSamples {

  @Bean
  JedisClientConfigurationBuilderCustomizer noGreeting() {
    return builder ->
        builder.customize(jedis -> jedis.clientSetInfoConfig(ClientSetInfoConfig.DISABLED));
  }
}
