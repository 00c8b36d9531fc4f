package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A connection to one server, with the one thread that sends on it and completes its futures.
 * Commands are given on that thread, which is {@link #thread}. Once closed or broken, a link is not
 * used again, and a reply may never come.
 */
public interface RedisLink {

  Executor thread();

  /** Gives a command from any other thread. */
  default <T> CompletableFuture<T> submit(Supplier<CompletableFuture<T>> command) {
    return completedFuture(command).thenComposeAsync(Supplier::get, thread());
  }

  /** Runs a command. The reply is a list, even if it has only one element. */
  CompletableFuture<List<Object>> send(String command, List<byte[]> words);

  /** Runs a script, given as its source or as its digest. */
  default CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
    List<byte[]> words = new ArrayList<>(2 + keys.size() + args.size());
    words.add(script.getBytes(UTF_8));
    words.add(Integer.toString(keys.size()).getBytes(UTF_8));
    words.addAll(keys);
    words.addAll(args);
    return send(byDigest ? "EVALSHA" : "EVAL", words);
  }

  /** Runs a command whose arguments and reply are texts. */
  default CompletableFuture<List<String>> call(String command, String... args) {
    return send(command, Stream.of(args).map(arg -> arg.getBytes(UTF_8)).toList())
        .thenApply(reply -> reply.stream().map(RedisLink::text).toList());
  }

  default CompletableFuture<List<ClusterNode>> clusterNodes() {
    return call("CLUSTER", "NODES").thenApply(reply -> ClusterNode.parseAll(reply.get(0)));
  }

  /**
   * Gives a new link over to a channel, from any thread. The listener must not block.
   *
   * @return completes once Redis has confirmed the subscription
   */
  CompletableFuture<?> subscribe(byte[] channel, Consumer<byte[]> listener);

  /** Lets the commands that the task gives share one write to the socket. */
  default void together(Runnable commands) {
    commands.run();
  }

  /** Returns whether this is the link's thread, and a command would not block it. */
  default boolean canSendAtOnce() {
    return false;
  }

  boolean isOpen();

  /** Does not block. */
  void close();

  /** Decodes one element of a reply. */
  static String text(@Nullable Object reply) {
    return reply instanceof byte[] bytes ? new String(bytes, UTF_8) : String.valueOf(reply);
  }
}
