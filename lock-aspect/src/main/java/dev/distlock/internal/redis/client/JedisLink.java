package dev.distlock.internal.redis.client;

import java.net.Socket;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import redis.clients.jedis.Connection;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.util.IOUtils;

/**
 * One Jedis socket. A command goes into the socket's buffer, and a task that reads its reply joins
 * the thread's queue. So replies are read in order, and the commands of one task share a write.
 */
final class JedisLink implements RedisLink {
  private final Socket socket;
  private final Connection connection;
  private final LinkThread thread;

  JedisLink(Socket socket, JedisClientConfig config, LinkThread thread) {
    this.socket = socket;
    this.thread = thread;
    // Jedis would reconnect without credentials; given the same closed socket, it fails instead.
    connection = new Connection(() -> socket, config);
    // No read timeout: a subscription is silent for long, and other links are watched for silence.
    connection.setSoTimeout(0);
  }

  @Override
  public Executor thread() {
    return thread;
  }

  @Override
  public CompletableFuture<List<Object>> send(String command, List<byte[]> words) {
    try {
      connection.sendCommand(Command.valueOf(command), words.toArray(byte[][]::new));
    } catch (RuntimeException broken) {
      close();
      return CompletableFuture.failedFuture(broken);
    }
    return CompletableFuture.supplyAsync(this::read, thread);
  }

  /** Writes what is in the buffer, and waits for the next reply. */
  @SuppressWarnings("unchecked")
  private List<Object> read() {
    try {
      Object reply = connection.getOne();
      return reply instanceof List ? (List<Object>) reply : Collections.singletonList(reply);
    } catch (RuntimeException failure) {
      // Only an error that Redis gave as its reply leaves the later replies in step.
      if (!(failure instanceof JedisDataException)) {
        close();
      }
      throw failure;
    }
  }

  @Override
  public CompletableFuture<?> subscribe(byte[] channel, Consumer<byte[]> listener) {
    CompletableFuture<?> confirmed = send("SUBSCRIBE", List.of(channel));
    confirmed.thenRunAsync(() -> listen(listener), thread).whenComplete((end, failure) -> close());
    return confirmed;
  }

  /** Each further reply is the word "message", the channel, and what was published. */
  private void listen(Consumer<byte[]> listener) {
    while (isOpen()) {
      listener.accept((byte[]) read().get(2));
    }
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
