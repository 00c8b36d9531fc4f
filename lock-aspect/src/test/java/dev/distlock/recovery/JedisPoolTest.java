package dev.distlock.recovery;

import dev.distlock.LockHandle;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

@Tag("matrix")
class JedisPoolTest extends RecoveryFixture {
  @Test
  void exhaustedPoolStopsNoLock() {
    RedisServer redis = own(RedisServer.start());
    LockNode node =
        readyNode(
            redis.springProperties(),
            "spring.data.redis.client-type=jedis",
            "spring.data.redis.jedis.pool.max-active=1");
    RedisConnection only = own(node.bean(RedisConnectionFactory.class).getConnection());
    only.openPipeline();
    only.keyCommands().exists(new byte[1]);
    LockHandle lock = take(node.locks(), KEY);

    redis.commands().flushall();

    assertLocksFlowWithin(Duration.ofSeconds(2), node);
    lock.close();
  }
}
