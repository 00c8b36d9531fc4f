package dev.distlock.internal.redis.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * A connection to one primary, with the one thread that sends on it and completes its futures.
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

  /** Runs {@code WAIT}, which answers how many replicas have this connection's writes. */
  CompletableFuture<Long> awaitReplicas(int replicas, long millis);
}
