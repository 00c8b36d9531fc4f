package dev.distlock.deployments;

import static dev.distlock.faults.Fixture.with;

import dev.distlock.testkit.RedisServer;
import java.util.Map;

/** Servers with an ACL user, and the rules that the manual gives. */
final class Acl {

  /** Every command that the library sends or its scripts call, and no other. */
  static final String LEAST =
      "~lock:* resetchannels &distlock:* -@all +evalsha +eval +time +get +set +del +exists +pttl"
          + " +pexpire +pexpireat +hget +hmget +hgetall +hkeys +hexists +hset +hdel +publish"
          + " +subscribe +unsubscribe +info +wait +ping";

  /** What a cautious operator gives any application: no channels, and no INFO. */
  static final String CAUTIOUS = "~lock:* resetchannels +@all -@dangerous";

  private Acl() {}

  /** The default user has another password, so that a connection without credentials fails. */
  static RedisServer startServer(String rules) {
    String args = "--requirepass admin --user app on >secret " + rules;
    return RedisServer.start(args.split(" ", -1));
  }

  static Map<String, String> asUser(RedisServer redis) {
    return with(
        redis.springProperties(),
        "spring.data.redis.username=app",
        "spring.data.redis.password=secret");
  }
}
