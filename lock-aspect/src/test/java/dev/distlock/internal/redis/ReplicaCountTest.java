package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.testkit.RedisServer;
import io.lettuce.core.ScriptOutputType;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.io.ClassPathResource;

/** Runs the count on lines of {@code INFO} that a test's own Redis cannot be made to print. */
class ReplicaCountTest {

  private static final String COUNT =
      """
      local digits = tostring
      %s
      return checkReplicas({replication = ARGV[1], remembered = '', now = 1}).answering
      """;

  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ip=10.0.0.2,port=6379,state=online,offset=119,lag=2      | 1
          ip=10.0.0.2,port=6379,state=online,offset=119,lag=3      | 0
          ip=10.0.0.2,port=6379,state=wait_bgsave,offset=0,lag=0   | 0
          ip=0.0.0.0,port=0,state=online,offset=0,lag=0            | 1
          ip=10.0.0.2,port=6379,offset=119,lag=40                  | 1
          """)
  void replicaAnswersUnlessItsLinePlainlySaysOtherwise(String line, long answering)
      throws IOException {
    String replicas =
        new ClassPathResource("replicas.lua", getClass())
            .getContentAsString(UTF_8)
            .replace("$REPLICA_MEMORY_MILLIS", "0");
    String info = "# Replication\r\nconnected_slaves:1\r\nslave0:" + line + "\r\n";

    Long counted =
        REDIS
            .commands()
            .eval(COUNT.formatted(replicas), ScriptOutputType.INTEGER, new String[0], info);

    assertThat(counted).isEqualTo(answering);
  }
}
