package dev.distlock.deployments;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The manual's code for Lettuce behind twemproxy. */
class TwemproxyLettuceSamples {

  @Bean
  LettuceConnectionFactory redisConnectionFactory(@Value("${spring.data.redis.url}") String url) {
    return new LettuceConnectionFactory() {
      @Override
      protected RedisClient createClient() {
        RedisURI uri = RedisURI.create(url);
        uri.setLibraryName("");
        uri.setLibraryVersion("");
        RedisClient client = RedisClient.create(uri);
        client.setOptions(ClientOptions.builder().protocolVersion(ProtocolVersion.RESP2).build());
        return client;
      }
    };
  }
}
