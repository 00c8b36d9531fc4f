package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.connection.Subscription;
import org.springframework.data.redis.connection.SubscriptionListener;

/** A connection from the application's factory. Its commands block its thread. */
record FactoryLink(RedisConnection connection, LinkThread thread, ThreadFactory threads)
    implements RedisLink {

  @Override
  public CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
    RedisScriptingCommands scripts = connection.scriptingCommands();
    byte[][] all = Stream.concat(keys.stream(), args.stream()).toArray(byte[][]::new);
    return run(
        () ->
            byDigest
                ? scripts.evalSha(script, ReturnType.MULTI, keys.size(), all)
                : scripts.eval(script.getBytes(UTF_8), ReturnType.MULTI, keys.size(), all));
  }

  @Override
  public CompletableFuture<List<Object>> send(String command, List<byte[]> words) {
    return CompletableFuture.failedFuture(
        new UnsupportedOperationException(command + " needs a connection of the library's own"));
  }

  @Override
  public CompletableFuture<Iterable<RedisClusterNode>> clusterNodes() {
    return run(((RedisClusterConnection) connection)::clusterGetNodes);
  }

  private <T> CompletableFuture<T> run(Supplier<@Nullable T> command) {
    return isOpen()
        ? CompletableFuture.supplyAsync(() -> requireNonNull(command.get()), Runnable::run)
        : CompletableFuture.failedFuture(new IllegalStateException("the connection is closed"));
  }

  /** Some drivers return once they have subscribed. Others say so, and then keep the thread. */
  @Override
  public CompletableFuture<?> subscribe(byte[] channel, Consumer<byte[]> listener) {
    Subscriber subscriber = new Subscriber(listener, new CompletableFuture<>());
    var call = CompletableFuture.runAsync(() -> connection.subscribe(subscriber, channel), thread);
    return CompletableFuture.anyOf(thread.stopIfFails(call, connection::close), subscriber.ready);
  }

  private record Subscriber(Consumer<byte[]> listener, CompletableFuture<Boolean> ready)
      implements MessageListener, SubscriptionListener {
    @Override
    public void onChannelSubscribed(byte[] channel, long count) {
      ready.complete(true);
    }

    @Override
    public void onMessage(Message message, byte @Nullable [] pattern) {
      listener.accept(message.getBody());
    }
  }

  @Override
  public boolean isOpen() {
    return !thread.isStopped();
  }

  @Override
  public void close() {
    Subscription subscription = connection.getSubscription();
    if (subscription == null || !isOpen()) {
      thread.stop(connection::close);
    } else {
      // Ending it may block, and the link's thread may not be free until it has ended.
      CompletableFuture.runAsync(subscription::close, task -> threads.newThread(task).start())
          .whenComplete((ended, failure) -> thread.stop(connection::close));
    }
  }
}
