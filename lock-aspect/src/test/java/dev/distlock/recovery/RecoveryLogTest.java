package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.support.CapturedLog;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("matrix")
class RecoveryLogTest extends RecoveryFixture {
  private static final String BEGUN = "Recovery has begun";

  private final CapturedLog log = own(new CapturedLog(RedisLockStore.class.getName(), Level.INFO));
  private final RedisServer redis = own(RedisServer.start());

  @Test
  void warningsNameTheAwaitedNodeTheTimeLeftAndTheWayToGiveUp() {
    FaultProxy link = own(FaultProxy.start(redis.port()));
    LockNode dead = readyNode(link.springProperties());
    String name = storeOf(dead).rolls().get(0).nodes().get(0);
    LockNode survivor = readyNode(redis.springProperties());
    awaitRoll(2, dead, survivor);
    assertThat(log.about("Recovery")).as("a fleet's first start has lost nothing").isEmpty();
    cut(link);

    redis.restart();
    eventually().until(() -> !log.about("Recovery goes on").isEmpty());
    LockNode latecomer = node(redis.springProperties());
    eventually().until(() -> log.about(BEGUN).size() == 2);

    assertThat(log.linesAbout("Recovery"))
        .hasSize(3)
        .allSatisfy(
            line ->
                assertThat(line)
                    .containsPattern("wait up to (2\\d|3[0-4]) s for ")
                    .contains(" for '" + name + "'. ", "DELETE /actuator/distributedlocks?node="));
    assertThat(timeOf(() -> assertUnavailable(latecomer.locks(), KEY)))
        .as("joining is not what holds it up, so its call waits no longer")
        .isLessThan(Duration.ofSeconds(3));

    assertThat(storeOf(latecomer).giveUpOn(name)).isTrue();
    eventually().until(() -> log.about("Recovery has ended").size() == 2);
    link.heal();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void logAndEndpointNameTheServer(String client) {
    LockNode node = readyNode(redis.springProperties(), "spring.data.redis.client-type=" + client);

    redis.commands().flushall();

    eventually().until(() -> !log.about("Recovery has ended").isEmpty());
    String server = "127.0.0.1:" + redis.port();
    assertThat(log.linesAbout("Recovery")).allMatch(line -> line.contains("Redis at " + server));
    assertThat(storeOf(node).rolls().get(0).primary()).isEqualTo(server);
  }

  @Test
  void loneNodeNamesNobody() {
    readyNode(redis.springProperties());

    redis.commands().flushall();

    eventually().until(() -> !log.about("Recovery has ended").isEmpty());
    assertThat(log.linesAbout(BEGUN)).singleElement().asString().endsWith("putting them back");
  }
}
