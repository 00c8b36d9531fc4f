package dev.distlock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

/** Redis 6.2, from the embedded-redis jar. */
@Tag("matrix")
class OldestRedisContractTest extends LockContract {

  private static final String PROGRAM = "distlock.redis-server";

  @AutoClose private RedisServer redis;

  @Override
  protected Map<String, String> properties() {
    String chosen = System.getProperty(PROGRAM, "");
    System.setProperty(PROGRAM, "embedded");
    try {
      redis = RedisServer.start();
    } finally {
      System.setProperty(PROGRAM, chosen);
    }
    assertThat(redis.info("redis_version")).startsWith("6.2.");
    return redis.springProperties();
  }
}
