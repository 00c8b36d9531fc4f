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

/**
 * The sellers' Redis: the user's, or one started here. Each run has its own key prefix.
 *
 * @param server the process, if it was started here
 */
record Redis(RedisAddress address, String prefix, Optional<RedisServer> server) {

  static Redis open(Optional<RedisAddress> users, Cleanup cleanup) {
    String prefix = "distlock-demo:" + UUID.randomUUID().toString().substring(0, 8) + ":";
    if (users.isEmpty()) {
      String password = UUID.randomUUID().toString();
      RedisServer server = RedisServer.start("--requirepass", password);
      cleanup.add(server::close);
      // A first connection takes seconds on a busy machine, and would count as part of an outage.
      server.commands().ping();
      server.binaryCommands().ping();
      return new Redis(
          RedisAddress.parse(password + "@" + server.address()), prefix, Optional.of(server));
    }
    var redis = new Redis(users.get(), prefix, Optional.empty());
    // A write, since a replica or a user without rights would answer a PING.
    redis.call(commands -> commands.psetex(prefix + "probe", 1, ""));
    // The fence counter and the roll are the only keys that do not expire by themselves.
    cleanup.add(
        () -> redis.call(commands -> commands.del(redis.helper("fence"), redis.helper("roll"))));
    return redis;
  }

  Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>(address.settings());
    settings.put("distributed-lock.key-prefix", prefix);
    return settings;
  }

  /** Throws if the Redis is the user's. */
  RedisServer ownServer() {
    return server.orElseThrow(
        () ->
            new DemoException(
                "The demo restarts only a Redis that it started. Run it without demo.redis."));
  }

  /** Returns the value that names the key's holder in the demo's own Redis, or an empty one. */
  String ownerOf(String key) {
    String value = ownServer().commands().get(prefix + key);
    return value == null ? "" : value.split(" ", 2)[0];
  }

  /** Reads the roll in the demo's own Redis. */
  Roll roll() {
    Map<String, String> fields = new HashMap<>();
    ownServer()
        .binaryCommands()
        .hgetall(helper("roll").getBytes(ISO_8859_1))
        .forEach(
            (name, value) ->
                fields.put(new String(name, ISO_8859_1), new String(value, ISO_8859_1)));
    return Roll.of(fields);
  }

  /** Names one of the library's own keys, in ISO 8859-1. */
  String helper(String name) {
    return prefix + (char) 0xFF + name;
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
