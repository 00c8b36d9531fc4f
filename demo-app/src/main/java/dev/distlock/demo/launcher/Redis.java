package dev.distlock.demo.launcher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.distlock.testkit.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** The sellers' Redis: the user's own, or one started here. Each run has its own key prefix. */
record Redis(RedisAddress address, String prefix) {

  static Redis open(Optional<RedisAddress> own, Cleanup cleanup) {
    String prefix = "distlock-demo:" + UUID.randomUUID().toString().substring(0, 8) + ":";
    if (own.isEmpty()) {
      String password = UUID.randomUUID().toString();
      RedisServer server = RedisServer.start("--requirepass", password);
      cleanup.add(server::close);
      return new Redis(RedisAddress.parse(password + "@" + server.address()), prefix);
    }
    var redis = new Redis(own.get(), prefix);
    // A write, since a replica or a user without rights would answer a PING.
    redis.call(commands -> commands.psetex(prefix + "probe", 1, ""));
    // The fence counter and the roll are the only keys that do not expire by themselves.
    String helper = prefix + (char) 0xFF;
    cleanup.add(() -> redis.call(commands -> commands.del(helper + "fence", helper + "roll")));
    return redis;
  }

  Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>(address.settings());
    settings.put("distributed-lock.key-prefix", prefix);
    return settings;
  }

  private void call(Consumer<RedisCommands<String, String>> action) {
    RedisURI uri = address.uri();
    uri.setTimeout(Duration.ofSeconds(5));
    try (RedisClient client = RedisClient.create(uri)) {
      action.accept(client.connect(new StringCodec(ISO_8859_1)).sync());
    } catch (RedisException e) {
      throw new DemoException(
          "Cannot use the Redis at " + address,
          e,
          "Give demo.redis a running primary, as host:port or redis://:password@host:port,"
              + " or leave it out and the demo starts its own.");
    }
  }

  @Override
  public String toString() {
    return address + ", keys " + prefix + "*";
  }
}
