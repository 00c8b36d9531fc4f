package dev.distlock.deployments;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Replicas and failovers through a blocking driver . */
@Tag("matrix")
class JedisReplicationTest {

  @Nested
  class ReplicaAcks extends ReplicaAcksTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class ClusterFailover extends ClusterFailoverTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class SentinelFailover extends SentinelFailoverTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }
}
