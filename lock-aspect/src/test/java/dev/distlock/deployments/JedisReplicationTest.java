package dev.distlock.deployments;

import dev.distlock.support.LockNode;
import java.util.Map;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Replicas and failovers through a blocking driver and its pool. */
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
  class ReplacedPrimary extends ReplacedPrimaryTest {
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

    @Override
    protected LockNode node(Map<String, String> redis, String... settings) {
      return super.node(with(redis, "distributed-lock.replica-acks=0"), settings);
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
