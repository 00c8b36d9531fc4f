package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one server, with the one thread that sends on it and completes its futures.
 * Commands are given on that thread, through {@link #execute}.
 */
public interface RedisLink extends Executor, RedisDriver.Connection {

  /** Runs a script, given as its source or as its digest. */
  CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args);

  /** Lets the commands that the task gives share one write to the socket. */
  default void together(Runnable commands) {
    commands.run();
  }

  /** Returns whether this is the link's thread, and a command would not block it. */
  default boolean canSendInPassing() {
    return false;
  }

  /** Runs a command that has no key. The reply is a list of texts, even if it has only one. */
  CompletableFuture<List<String>> call(String command, String... args);

  default CompletableFuture<SlotMap> clusterSlots(Address informant) {
    return call("CLUSTER", "NODES")
        .thenApply(reply -> SlotMap.parse(reply.get(0), informant, dialsHostNames()));
  }

  /** Returns whether to reach a cluster's nodes by the host names that they announce. */
  default boolean dialsHostNames() {
    return true;
  }

  /** Decodes one element of a reply. */
  static String text(@Nullable Object reply) {
    return reply instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(reply);
  }
}
