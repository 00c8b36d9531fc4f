package dev.distlock.autoconfigure;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The sample of a Redis that holds only locks. */
class OwnRedisSamples {
  @Bean(defaultCandidate = false)
  @LockConnectionFactory
  LettuceConnectionFactory lockRedis(@Value("${locks.redis-url}") String url) {
    return new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(url));
  }
}
