package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.BinaryJedisPubSub;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.util.IOUtils;

/** One Jedis socket. Its commands block its thread, and those given together are pipelined. */
final class JedisLink implements RedisLink {
  private final Socket socket;
  private final Connection connection;
  private final LinkThread thread;
  private final boolean tls;

  // Used on the link's thread only.
  private @Nullable List<CompletableFuture<Object>> unanswered;

  /** Jedis would reconnect without credentials; given the same closed socket, it fails instead. */
  JedisLink(Socket socket, JedisClientConfig config, LinkThread thread) {
    this.socket = socket;
    this.thread = thread;
    tls = config.isSsl();
    connection = new Connection(() -> socket, config);
    // Whoever waits for an answer closes a link that stays silent.
    connection.setSoTimeout(0);
  }

  @Override
  public void execute(Runnable task) {
    thread.execute(task);
  }

  @Override
  public CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
    List<byte[]> words = new ArrayList<>(2 + keys.size() + args.size());
    words.add(script.getBytes(UTF_8));
    words.add(Integer.toString(keys.size()).getBytes(UTF_8));
    words.addAll(keys);
    words.addAll(args);
    return send(byDigest ? Command.EVALSHA : Command.EVAL, words);
  }

  @Override
  public CompletableFuture<List<String>> call(String command, String... args) {
    return send(Command.valueOf(command), Stream.of(args).map(arg -> arg.getBytes(UTF_8)).toList())
        .thenApply(reply -> reply.stream().map(RedisLink::text).toList());
  }

  @SuppressWarnings("unchecked")
  private CompletableFuture<List<Object>> send(Command command, List<byte[]> words) {
    CompletableFuture<Object> reply = new CompletableFuture<>();
    together(
        () -> {
          requireNonNull(unanswered).add(reply);
          try {
            connection.sendCommand(command, words.toArray(byte[][]::new));
          } catch (RuntimeException broken) {
            close(); // Reading the replies then fails.
          }
        });
    return reply.thenApply(
        value -> value instanceof List ? (List<Object>) value : Collections.singletonList(value));
  }

  @Override
  public void together(Runnable commands) {
    if (unanswered != null) {
      commands.run();
      return;
    }
    List<CompletableFuture<Object>> sent = new ArrayList<>();
    unanswered = sent;
    try {
      commands.run();
    } finally {
      unanswered = null;
    }
    List<Object> replies = read(sent.size());
    for (int i = 0; i < sent.size(); i++) {
      if (replies.get(i) instanceof RuntimeException failure) {
        sent.get(i).completeExceptionally(failure);
      } else {
        sent.get(i).complete(replies.get(i));
      }
    }
  }

  private List<Object> read(int count) {
    try {
      return connection.getMany(count);
    } catch (RuntimeException broken) {
      close();
      return Collections.nCopies(count, broken);
    }
  }

  /** Gives this link's thread over to the subscription, until the link is closed. */
  CompletableFuture<RedisDriver.Connection> subscribe(byte[] channel, Consumer<byte[]> listener) {
    CompletableFuture<RedisDriver.Connection> subscribed = new CompletableFuture<>();
    var subscriber =
        new BinaryJedisPubSub() {
          @Override
          public void onSubscribe(byte[] to, int count) {
            subscribed.complete(JedisLink.this);
          }

          @Override
          public void onMessage(byte[] from, byte[] message) {
            listener.accept(message);
          }
        };
    CompletableFuture.runAsync(() -> subscriber.proceed(connection, channel), thread)
        .whenComplete(
            (ended, failure) -> {
              close();
              subscribed.completeExceptionally(
                  new IllegalStateException("the subscription ended", failure));
            });
    return subscribed;
  }

  /** Jedis itself may be dialling addresses, so a name need not resolve unless TLS checks it. */
  @Override
  public boolean dialsHostNames() {
    return tls;
  }

  @Override
  public boolean isOpen() {
    return !socket.isClosed();
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(socket);
    thread.stop(connection::close);
  }
}
