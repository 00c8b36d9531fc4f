package dev.distlock.recovery;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

@Tag("matrix")
class JedisRecoveryTest {
  @Nested
  class Restart extends RestartTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class Failover extends FailoverTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class ClusterRecovery extends ClusterRecoveryTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }
}
