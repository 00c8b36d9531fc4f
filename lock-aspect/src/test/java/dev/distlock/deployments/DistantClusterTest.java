package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.faults.Fixture;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LockStore;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ClusterRedis;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("matrix")
class DistantClusterTest extends Fixture {

  /** Redisson blocks for each slot's call, so the last is sent two seconds after the first. */
  @Test
  void longRoundIsNotTakenForAJumpOfTheClock() {
    ClusterRedis cluster = own(ClusterRedis.startBehindProxies());
    LockNode node = own(LockNode.start(cluster.springProperties(), Factories.OfRedisson.class));
    LockStore store = node.bean(LockRuntime.class).store();
    List<String> keys = IntStream.range(0, 120).mapToObj(i -> KEY + i).toList();
    eventually()
        .ignoreExceptions()
        .until(() -> keys.stream().allMatch(key -> store.inspect(key).join().isEmpty()));
    cluster.nodes().forEach(server -> server.proxy().delay(Duration.ofMillis(50)));

    var answers = keys.stream().map(store::inspect).toList();

    assertThat(answers).allSatisfy(answer -> assertThat(answer.join()).isEmpty());
  }
}
