package dev.distlock.deployments;

import static dev.distlock.faults.Fixture.with;

import dev.distlock.testkit.RedisServer;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.StatusOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.Map;

/** Servers with an ACL user, and the rules that the manual gives. */
public final class Acl {

  /** Every command that the library sends or its scripts call, and no other. */
  public static final String LEAST =
      "~lock:* resetchannels &distlock:* -@all +evalsha +eval +time +get +set +del +exists +pttl"
          + " +pexpire +hget +hmget +hgetall +hkeys +hexists +hset +hdel +publish"
          + " +subscribe +unsubscribe +info +wait +ping";

  /** What a cautious operator gives any application: no channels, and no INFO. */
  public static final String CAUTIOUS = "~lock:* resetchannels +@all -@dangerous";

  private Acl() {}

  public static RedisServer startServer(String rules) {
    RedisServer redis = RedisServer.start("--requirepass", "admin");
    addUser(redis, rules);
    return redis;
  }

  static void addUser(RedisServer redis, String rules) {
    StringCodec codec = StringCodec.UTF8;
    var args =
        new CommandArgs<>(codec).addValues(("SETUSER app on >secret " + rules).split(" ", -1));
    redis.commands().dispatch(CommandType.ACL, new StatusOutput<>(codec), args);
  }

  public static Map<String, String> asUser(Map<String, String> settings) {
    return with(settings, "spring.data.redis.username=app", "spring.data.redis.password=secret");
  }
}
