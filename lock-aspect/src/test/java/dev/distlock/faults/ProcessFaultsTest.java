package dev.distlock.faults;

import static dev.distlock.faults.Promise.LINE_MOVES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.RedisServer;
import org.junit.jupiter.api.Test;

class ProcessFaultsTest extends Fixture {

  private final RedisServer redis = own(RedisServer.start());
  private final LockNode node = readyNode(redis.springProperties());
  private final LockHandle first = take(node.locks(), KEY);

  @Test
  void holderPausedPastItsLeaseKnowsOnWakingAndLeavesItsSuccessorAlone() {
    ChildJvm contender = contenderInLine("2s");
    first.close();
    long pausedToken = Long.parseLong(contender.awaitLine("token ", PATIENTLY).substring(6));
    contender.pause();

    try (LockHandle successor = node.locks().acquire(KEY, PATIENTLY)) {
      String owner = redis.commands().get(REDIS_KEY);
      contender.send("");
      contender.resume();

      assertThat(contender.awaitLine("held ", PATIENTLY)).isEqualTo("held false");
      contender.awaitLine("lost", PATIENTLY);
      assertThat(redis.commands().get(REDIS_KEY)).isEqualTo(owner);
      assertThat(successor.fencingToken()).isGreaterThan(pausedToken);
    }
  }

  @Test
  void lineMovesPastAWaiterThatWasKilled() {
    ChildJvm contender = contenderInLine("30s");
    LockNode behind = readyNode(redis.springProperties());
    Background<LockHandle> turn = Background.start(() -> behind.locks().acquire(KEY, PATIENTLY));
    awaitLineLength(node, 2);

    contender.kill();
    first.close();

    LINE_MOVES.isKeptBy(() -> turn.result().close());
  }

  private ChildJvm contenderInLine(String lease) {
    ChildJvm contender =
        own(
            ChildJvm.of(Contender.class)
                .jvmArgs("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
                .properties(with(redis.springProperties(), "distributed-lock.lease-time=" + lease))
                .start());
    awaitLineLength(node, 1);
    return contender;
  }
}
