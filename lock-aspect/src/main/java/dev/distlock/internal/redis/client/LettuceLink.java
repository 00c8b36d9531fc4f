package dev.distlock.internal.redis.client;

import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One Lettuce connection. */
final class LettuceLink implements RedisLink {
  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final EventLoop thread;

  /** Lettuce closes in the background, and warns of a second close. */
  private final AtomicBoolean closed = new AtomicBoolean();

  LettuceLink(StatefulRedisConnection<byte[], byte[]> connection, EventLoop thread) {
    this.connection = connection;
    this.thread = thread;
  }

  @Override
  public Executor thread() {
    return thread;
  }

  @Override
  public CompletableFuture<List<Object>> send(String command, List<byte[]> words) {
    CommandArgs<byte[], byte[]> args = new CommandArgs<>(ByteArrayCodec.INSTANCE);
    words.forEach(args::add); // As they are: a key or a value would go through the codec.
    var reply = new NestedMultiOutput<>(ByteArrayCodec.INSTANCE);
    CommandType type = CommandType.valueOf(command);
    return connection.async().dispatch(type, reply, args).toCompletableFuture();
  }

  @Override
  public CompletableFuture<?> subscribe(byte[] channel, Consumer<byte[]> listener) {
    var subscriber = (StatefulRedisPubSubConnection<byte[], byte[]>) connection;
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(byte[] from, byte[] message) {
            listener.accept(message);
          }
        });
    return subscriber.async().subscribe(channel).toCompletableFuture();
  }

  @Override
  public boolean canSendAtOnce() {
    return thread.inEventLoop();
  }

  @Override
  public void together(Runnable commands) {
    connection.setAutoFlushCommands(false);
    try {
      commands.run();
    } finally {
      connection.setAutoFlushCommands(true);
      connection.flushCommands();
    }
  }

  @Override
  public boolean isOpen() {
    return !closed.get() && connection.isOpen();
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      connection.closeAsync();
    }
  }
}
