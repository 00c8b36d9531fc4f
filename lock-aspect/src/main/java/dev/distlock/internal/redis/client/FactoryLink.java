package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/** A connection from the application's factory. Its commands block its worker thread. */
final class FactoryLink implements RedisLink {

  private final RedisConnection connection;
  private final FactoryDriver.Worker worker;

  FactoryLink(BorrowedConnection borrowed, FactoryDriver.Worker worker) {
    this.connection = borrowed.connection();
    this.worker = worker;
    worker.onStop(borrowed::close);
  }

  @Override
  public void execute(Runnable task) {
    worker.execute(task);
  }

  @Override
  public CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
    RedisScriptingCommands scripts = connection.scriptingCommands();
    byte[][] all = Stream.concat(keys.stream(), args.stream()).toArray(byte[][]::new);
    return call(
        () ->
            byDigest
                ? scripts.evalSha(script, ReturnType.MULTI, keys.size(), all)
                : scripts.eval(bytes(script), ReturnType.MULTI, keys.size(), all));
  }

  @Override
  public CompletableFuture<Long> awaitReplicas(int replicas, long millis) {
    return call(() -> (Long) connection.execute("WAIT", bytes(replicas), bytes(millis)));
  }

  private <T> CompletableFuture<T> call(Supplier<@Nullable T> command) {
    return isOpen()
        ? CompletableFuture.supplyAsync(() -> requireNonNull(command.get()), Runnable::run)
        : CompletableFuture.failedFuture(new IllegalStateException("the connection is closed"));
  }

  private static byte[] bytes(Object value) {
    return value.toString().getBytes(UTF_8);
  }

  @Override
  public boolean isOpen() {
    return !worker.isStopped();
  }

  @Override
  public void close() {
    worker.stop();
  }
}
