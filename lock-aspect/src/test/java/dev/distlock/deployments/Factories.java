package dev.distlock.deployments;

import dev.distlock.autoconfigure.LockConnectionFactory;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.ReadFrom;
import java.util.List;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.data.redis.RedisProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Connection factories that Boot does not make by itself. */
final class Factories {

  private Factories() {}

  /** The two beans of Redisson's starter. */
  static class OfRedisson {
    @Bean(destroyMethod = "shutdown")
    RedissonClient redisson(RedisProperties redis) {
      Config config = new Config();
      if (redis.getCluster() == null) {
        config.useSingleServer().setAddress("redis://" + redis.getHost() + ":" + redis.getPort());
      } else {
        List<String> nodes = redis.getCluster().getNodes();
        nodes.forEach(node -> config.useClusterServers().addNodeAddress("redis://" + node));
      }
      return Redisson.create(config);
    }

    @Bean
    RedissonConnectionFactory redisConnectionFactory(RedissonClient redisson) {
      return new RedissonConnectionFactory(redisson);
    }
  }

  /** Lettuce as if a new version had renamed the private field that has its address. */
  static class OfUnreadableClient {
    @Bean
    LettuceConnectionFactory redisConnectionFactory(RedisProperties redis) {
      return new LettuceConnectionFactory(redis.getHost(), redis.getPort()) {
        @Override
        public AbstractRedisClient getRequiredNativeClient() {
          return new AbstractRedisClient(super.getRequiredNativeClient().getResources()) {};
        }
      };
    }
  }

  /** The way out that the start-up failure names. */
  static class OfDecoratedUnreadableClient extends OfUnreadableClient {
    @Bean(defaultCandidate = false)
    @LockConnectionFactory
    RedisConnectionFactory locks(LettuceConnectionFactory lettuce) {
      return (RedisConnectionFactory) new ProxyFactory(lettuce).getProxy();
    }
  }

  /** Jedis behind a decorator. Its {@code subscribe} returns only when the subscription ends. */
  static class OfDecoratedJedis {
    @Bean
    JedisConnectionFactory jedis(RedisProperties redis) {
      var server = new RedisStandaloneConfiguration(redis.getHost(), redis.getPort());
      return new JedisConnectionFactory(server);
    }

    @Bean
    @Primary
    RedisConnectionFactory redisConnectionFactory(JedisConnectionFactory jedis) {
      ProxyFactory decorator = new ProxyFactory();
      decorator.addInterface(RedisConnectionFactory.class);
      decorator.setTarget(jedis);
      return (RedisConnectionFactory) decorator.getProxy();
    }
  }

  /** Lettuce on a fixed list of servers, reading from the replica. */
  static class OfStaticReplicas {
    @Bean
    LettuceConnectionFactory redisConnectionFactory(
        RedisProperties redis, @Value("${replica-port}") int replicaPort) {
      var servers = new RedisStaticMasterReplicaConfiguration(redis.getHost(), replicaPort);
      servers.addNode(redis.getHost(), redis.getPort());
      return new LettuceConnectionFactory(
          servers, LettuceClientConfiguration.builder().readFrom(ReadFrom.REPLICA).build());
    }
  }
}
