package dev.distlock.internal.redis.client;

import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.output.ArrayOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** One Lettuce connection. */
final class LettuceLink implements RedisLink {

  private final StatefulRedisConnection<byte[], byte[]> connection;
  private final LettuceLoop loop;
  private final AtomicBoolean closed = new AtomicBoolean();

  LettuceLink(StatefulRedisConnection<byte[], byte[]> connection, LettuceLoop loop) {
    this.connection = connection;
    this.loop = loop;
  }

  @Override
  public void execute(Runnable task) {
    loop.execute(task);
  }

  @Override
  public CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
    byte[][] keyArray = keys.toArray(byte[][]::new);
    byte[][] argArray = args.toArray(byte[][]::new);
    RedisFuture<List<Object>> replies =
        byDigest
            ? connection.async().evalsha(script, ScriptOutputType.MULTI, keyArray, argArray)
            : connection.async().eval(script, ScriptOutputType.MULTI, keyArray, argArray);
    return replies.toCompletableFuture();
  }

  @Override
  public boolean canSendInPassing() {
    return loop.isCurrentThread();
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
  public CompletableFuture<List<String>> call(String command, String... args) {
    ByteArrayCodec codec = ByteArrayCodec.INSTANCE;
    CommandArgs<byte[], byte[]> words = new CommandArgs<>(codec);
    List.of(args).forEach(words::add);
    return connection
        .async()
        .dispatch(CommandType.valueOf(command), new ArrayOutput<>(codec), words)
        .toCompletableFuture()
        .thenApply(reply -> reply.stream().map(RedisLink::text).toList());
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
