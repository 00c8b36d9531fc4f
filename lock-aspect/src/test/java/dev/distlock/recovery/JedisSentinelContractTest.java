package dev.distlock.recovery;

import dev.distlock.contract.LockContract;
import dev.distlock.faults.Fixture;
import dev.distlock.testkit.SentinelRedis;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;

/** Also runs on Boot 4, where Jedis's own connection is a pool. */
@Tag("matrix")
class JedisSentinelContractTest extends LockContract {
  @AutoClose private final SentinelRedis redis = SentinelRedis.start();

  @Override
  protected Map<String, String> properties() {
    return Fixture.with(
        redis.springProperties(),
        "spring.data.redis.client-type=jedis",
        "distributed-lock.replica-acks=1");
  }
}
