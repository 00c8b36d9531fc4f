package dev.distlock.deployments;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.faults.Fixture;
import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Waiters poll if a subscription does not work, so the contract would not show it. */
@Tag("matrix")
class SubscriptionTest extends Fixture {

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis", "redisson", "decorated jedis"})
  void subscriptionHearsEachMessageAndLeavesNothingBehind(String client) {
    RedisServer redis = own(RedisServer.start());
    LockNode node =
        switch (client) {
          case "redisson" -> start(redis, Factories.OfRedisson.class);
          case "decorated jedis" -> start(redis, Factories.OfDecoratedJedis.class);
          default -> node(redis.springProperties(), "spring.data.redis.client-type=" + client);
        };
    List<Thread> started = new CopyOnWriteArrayList<>();
    ThreadFactory threads =
        task -> {
          Thread thread = new Thread(task);
          started.add(thread);
          return thread;
        };
    List<String> heard = new CopyOnWriteArrayList<>();

    try (RedisDriver driver = RedisDriver.of(node.bean(RedisConnectionFactory.class), threads)) {
      RedisLink link = driver.connectToSubscribe(Address.CONFIGURED).join();
      byte[] channel = "news".getBytes(StandardCharsets.UTF_8);
      link.subscribe(channel, message -> heard.add(RedisLink.text(message))).join();
      redis.commands().publish("news", "one");
      redis.commands().publish("news", "two");
      eventually().untilAsserted(() -> assertThat(heard).containsExactlyInAnyOrder("one", "two"));
      assertThat(link.isOpen()).isTrue();

      link.close();

      eventually().until(() -> !link.isOpen() && redis.commands().pubsubChannels().isEmpty());
    }
    eventually().until(() -> started.stream().noneMatch(Thread::isAlive));
  }

  private LockNode start(RedisServer redis, Class<?> factory) {
    return own(LockNode.start(redis.springProperties(), factory));
  }
}
