package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.CommandProxy;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.RedisServer;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that refuse a command which the scripts need, and those that only seem to. */
@Tag("matrix")
class RefusedCommandsTest extends Fixture {

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void eachCommandThatTheAclLacksStopsTheStartByName(String client) {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));
    String needed =
        "EVAL TIME GET SET DEL EXISTS PTTL PEXPIRE HGET HMGET HGETALL HKEYS HEXISTS HSET HDEL";

    for (String command : needed.split(" ", -1)) {
      Acl.addUser(redis, Acl.LEAST + " -" + command);

      assertThat(failureOfStart(Acl.asUser(redis.springProperties()), client))
          .containsPattern("(?i)NOCOMMAND " + command + " cannot|run the '" + command + "'")
          .contains("ACL");
      assertThat(redis.commands().dbsize()).as("keys left without " + command).isZero();
    }
    Acl.addUser(redis, Acl.LEAST + " -evalsha");
    assertThat(failureOfStart(Acl.asUser(redis.springProperties()), client)).contains("'evalsha'");
  }

  @Test
  void commandsThatTheServerLacksAreNamedTogether() {
    RedisServer redis =
        own(RedisServer.start("--rename-command", "PTTL", "x", "--rename-command", "TIME", "y"));

    assertThat(failureOfStart(redis.springProperties(), "lettuce")).contains("TIME, PTTL cannot");
  }

  @Test
  void serverWithoutScriptsStopsTheStart() {
    RedisServer redis = own(RedisServer.start("--rename-command", "EVAL", "x"));

    assertThat(failureOfStart(redis.springProperties(), "lettuce"))
        .containsPattern("unknown command .EVAL");
  }

  /** SAVE gets the answer that ElastiCache Serverless has been reported to give to TIME. */
  @Test
  void commandThatIsNotAllowedInScriptsStopsTheStart() {
    RedisServer redis = own(RedisServer.start());
    CommandProxy.Rule refuseTime =
        (words, servers) ->
            servers.send(
                redis,
                words.stream()
                    .map(
                        word ->
                            word.replace(
                                "redis.pcall(command, ...)",
                                "redis.pcall(command == 'TIME' and 'SAVE' or command, ...)"))
                    .toList());

    assertThat(failureOfStart(own(new CommandProxy(refuseTime)).springProperties(), "lettuce"))
        .contains("TIME cannot", "not allowed from script");
  }

  @Test
  void serverThatWasDownAtTheStartIsNamedLaterAndWorksOnceMended() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST + " -time"));
    FaultProxy address = own(FaultProxy.start(redis.port()));
    address.refuseNew();
    LockNode node = node(Acl.asUser(address.springProperties()));

    address.heal();
    eventually()
        .untilAsserted(
            () -> assertUnavailable(node.locks(), KEY).withMessageContaining("TIME cannot"));

    Acl.addUser(redis, "+time");
    eventually().ignoreExceptions().untilAsserted(() -> take(node.locks(), KEY).close());
  }

  @Test
  void commandThatIsWithdrawnFromTheHeartbeatIsNamed() {
    RedisServer redis = own(Acl.startServer(Acl.LEAST));
    LockNode node = readyNode(Acl.asUser(redis.springProperties()));

    Acl.addUser(redis, "-time");

    eventually()
        .untilAsserted(
            () -> assertUnavailable(node.locks(), KEY).withMessageContaining("TIME cannot"));
  }

  @ParameterizedTest
  @ValueSource(strings = {Acl.LEAST, Acl.CAUTIOUS, Acl.LEAST + " -info -wait -publish -subscribe"})
  void userWithTheNeededCommandsStartsAndStoresNothingMore(String rules) {
    RedisServer redis = own(Acl.startServer(rules));

    readyNode(Acl.asUser(redis.springProperties()));

    assertThat(redis.commands().keys("*"))
        .hasSize(2)
        .allMatch(key -> key.endsWith("roll") || key.endsWith("fence"));
  }

  @ParameterizedTest
  @CsvSource({"maxmemory,1,0", "min-replicas-to-write,1,0"})
  void serverThatRefusesWritesForNowDoesNotStopTheStart(String setting, String bad, String good) {
    RedisServer redis = own(RedisServer.start());
    redis.commands().configSet(setting, bad);

    LockNode node = node(redis.springProperties());

    redis.commands().configSet(setting, good);
    node.locks().acquire(KEY, PATIENTLY).close();
  }

  @Test
  void replicaDoesNotStopTheStart() {
    RedisServer replica = own(own(RedisServer.start()).startReplica());

    LockNode node = node(replica.springProperties());

    replica.commands().replicaofNoOne();
    node.locks().acquire(KEY, PATIENTLY).close();
  }

  private String failureOfStart(Map<String, String> redis, String client) {
    Throwable failure =
        catchThrowable(() -> node(redis, "spring.data.redis.client-type=" + client));
    assertThat(failure).as("the failure of the start").isNotNull();
    return failure.getCause().getMessage();
  }
}
