package dev.distlock.contract;

import dev.distlock.support.OnCommonPool;
import dev.distlock.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.ExtendWith;

/** The contract where {@code supplyAsync} runs its tasks. */
@ExtendWith(OnCommonPool.class)
class CommonPoolContractTest extends LockContract {

  @AutoClose private final RedisServer redis = RedisServer.start();

  @Override
  protected Map<String, String> properties() {
    return redis.springProperties();
  }
}
