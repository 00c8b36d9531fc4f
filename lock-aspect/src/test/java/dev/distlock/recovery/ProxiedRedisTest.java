package dev.distlock.recovery;

import static dev.distlock.support.Background.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.faults.Traffic;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.CommandProxy;
import dev.distlock.testkit.FaultProxy;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.core.script.RedisScript;

/** What the proxies of managed services hide or refuse, imitated in front of real servers. */
@Tag("matrix")
class ProxiedRedisTest extends RecoveryFixture {
  private static final String TAGGED = "distributed-lock.key-prefix={lock}:";

  private final RedisServer redis = own(RedisServer.start());

  /** A cluster of one virtual primary, whose slots are spread over the servers. */
  private Map<String, String> virtualCluster(RedisServer... shards) {
    AtomicInteger port = new AtomicInteger();
    CommandProxy proxy =
        own(
            new CommandProxy(
                (words, servers) -> {
                  if (words.get(0).equals("CLUSTER")) {
                    return CommandProxy.bulk(
                        "id "
                            + Ports.HOST
                            + ":"
                            + port
                            + "@1 myself,master - 0 0 0 connected 0-16383\n");
                  }
                  List<String> keys = CommandProxy.scriptKeys(words);
                  int slot =
                      keys.isEmpty() ? 0 : SlotHash.getSlot(keys.get(0).getBytes(ISO_8859_1));
                  RedisServer shard = shards[slot * shards.length / SlotHash.SLOT_COUNT];
                  return servers.send(shard, words);
                }));
    port.set(proxy.port());
    return Map.of("spring.data.redis.cluster.nodes", Ports.HOST + ":" + port);
  }

  @Test
  void severalServersBehindOnePrimaryStopStartUpUnlessThePrefixHasATag() {
    Map<String, String> cluster = virtualCluster(redis, own(RedisServer.start()));

    assertThatThrownBy(() -> node(cluster))
        .hasStackTraceContaining("several servers")
        .hasStackTraceContaining("Stop all nodes");
    assertThat(storeOf(readyNode(cluster, TAGGED)).warnings()).isEmpty();
  }

  @Test
  void clusterOfOnePrimaryWorksWithAWarning() {
    assertThat(storeOf(readyNode(virtualCluster(redis))).warnings())
        .singleElement()
        .asString()
        .contains("{lock}:");
  }

  @Test
  void oldPrimaryWhoseInfoHidesItsReplicasDoesNotCountAsThePrimary() {
    RedisServer successor = own(redis.startReplica());
    String shown = "return type(text) == 'string' and text or ''";
    String hidden =
        "return (text:gsub('connected_slaves:[^\\n]*', ''):gsub('slave%d+:[^\\n]*', ''))";
    FaultProxy address = own(FaultProxy.start(rewritingScripts(redis, shown, hidden).port()));
    LockNode node = readyNode(address.springProperties());
    CommandProxy promoted = rewritingScripts(successor, shown, hidden);

    successor.commands().replicaofNoOne();
    address.redirect(promoted.port());

    // Otherwise it would stay until its next routine check of the address, after five seconds.
    eventually().atMost(Duration.ofMillis(2_500)).until(() -> storeOf(node).recoveries() == 1);
  }

  private CommandProxy rewritingScripts(RedisServer server, String text, String replacement) {
    Map<String, String> sources = new ConcurrentHashMap<>();
    return own(
        new CommandProxy(
            (words, servers) -> {
              if (words.get(0).equals("EVAL")) {
                sources.put(RedisScript.of(words.get(1)).getSha1(), words.get(1));
              }
              String source =
                  words.get(0).startsWith("EVAL")
                      ? sources.getOrDefault(words.get(1), words.get(1))
                      : "";
              if (source.contains(text)) {
                words.set(0, "EVAL");
                words.set(1, source.replace(text, replacement));
              }
              return servers.send(server, words);
            }));
  }

  @Test
  void keyThatLeavesThePrefixsSlotFailsAloneAndNotWithItsBatch() {
    AtomicInteger mixedBatches = new AtomicInteger();
    CommandProxy lastTagCounts =
        own(
            new CommandProxy(
                (words, servers) -> {
                  List<String> keys = CommandProxy.scriptKeys(words);
                  if (keys.stream()
                          .map(key -> key.replaceAll("(?s).*\\{(.*)}.*", "$1"))
                          .distinct()
                          .count()
                      < 2) {
                    return servers.send(redis, words);
                  }
                  mixedBatches.addAndGet(keys.size() > 4 ? 1 : 0);
                  return "-CROSSSLOT Keys in request don't hash to the same slot\r\n";
                }));
    LockNode node = node(lastTagCounts.springProperties(), "distributed-lock.key-prefix={0}:");
    Traffic traffic =
        own(new Traffic(IntStream.range(0, 20).mapToObj(i -> "k" + i).toList(), node));

    eventually()
        .until(
            () -> {
              assertUnavailable(node.locks(), "order:{1}").withMessageContaining("braces");
              return mixedBatches.get() >= 10;
            });

    traffic.awaitProgress();
    assertThat(traffic.failures()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "ERR eval/evalsha command keys must be in same slot,key-prefix",
    "ERR bad lua script for redis cluster,script_check_enable"
  })
  void proxyThatRefusesTheScriptsStopsStartUpWithAdvice(String error, String advice) {
    CommandProxy proxy =
        own(
            new CommandProxy(
                (words, servers) ->
                    words.get(0).startsWith("EVAL")
                        ? "-" + error + "\r\n"
                        : servers.send(redis, words)));

    assertThatThrownBy(() -> node(proxy.springProperties())).hasStackTraceContaining(advice);
    assertThat(proxy.connections()).isLessThan(4);
  }
}
