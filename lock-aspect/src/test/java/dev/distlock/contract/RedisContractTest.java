package dev.distlock.contract;

import dev.distlock.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;

class RedisContractTest extends LockContract {

  @AutoClose private final RedisServer redis = RedisServer.start();

  @Override
  protected Map<String, String> properties() {
    return redis.springProperties();
  }
}
