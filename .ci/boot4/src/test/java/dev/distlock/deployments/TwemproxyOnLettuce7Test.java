package dev.distlock.deployments;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.faults.Fixture;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.Twemproxy;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Lettuce 7 has one more greeting, and an option for it that Lettuce 6 cannot compile. */
@EnabledIf("dev.distlock.testkit.Twemproxy#isInstalled")
class TwemproxyOnLettuce7Test extends Fixture {

  static class Settings {
    @Bean
    LettuceConnectionFactory redisConnectionFactory(@Value("${spring.data.redis.url}") String url) {
      return new LettuceConnectionFactory() {
        @Override
        protected RedisClient createClient() {
          RedisURI uri = RedisURI.create(url);
          uri.setLibraryName("");
          uri.setLibraryVersion("");
          RedisClient client = RedisClient.create(uri);
          client.setOptions(
              ClientOptions.builder()
                  .protocolVersion(ProtocolVersion.RESP2)
                  .maintNotificationsConfig(MaintNotificationsConfig.disabled())
                  .build());
          return client;
        }
      };
    }
  }

  @Test
  void nodesExcludeEachOtherWithTheManualsSettings() {
    Twemproxy proxy = own(new Twemproxy(List.of(own(RedisServer.start()))));
    LockNode one = own(LockNode.start(proxy.springProperties(), Settings.class));
    LockNode two = own(LockNode.start(proxy.springProperties(), Settings.class));
    two.locks().acquire(KEY, PATIENTLY).close();

    own(one.locks().acquire(KEY, PATIENTLY));

    assertThat(two.locks().tryAcquire(KEY)).isEmpty();
  }
}
