package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisClusterNode.Flag;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.connection.Subscription;
import org.springframework.data.redis.connection.SubscriptionListener;

/** A connection from the application's factory. Its commands block its thread. */
final class FactoryLink implements RedisLink {
  private static final Set<Flag> NOT_WORKING = Set.of(Flag.FAIL, Flag.NOADDR, Flag.HANDSHAKE);

  private final RedisConnection connection;
  private final LinkThread thread;
  private final ThreadFactory threads;

  FactoryLink(RedisConnection connection, LinkThread thread, ThreadFactory threads) {
    this.connection = connection;
    this.thread = thread;
    this.threads = threads;
  }

  @Override
  public Executor thread() {
    return thread;
  }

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

  /** The factory's API gives only its own reading of the command, and not the text. */
  @Override
  public CompletableFuture<List<ClusterNode>> clusterNodes() {
    return run(((RedisClusterConnection) connection)::clusterGetNodes)
        .thenApply(
            nodes ->
                StreamSupport.stream(nodes.spliterator(), false)
                    .map(FactoryLink::describe)
                    .toList());
  }

  private static ClusterNode describe(RedisClusterNode node) {
    BitSet served = new BitSet();
    IntStream.of(node.getSlotRange().getSlotsArray()).forEach(served::set);
    return new ClusterNode(
        Objects.requireNonNullElse(node.getHost(), ""),
        Objects.requireNonNullElse(node.getName(), ""),
        Objects.requireNonNullElse(node.getPort(), 0),
        NOT_WORKING.stream().noneMatch(node.getFlags()::contains),
        ClusterNode.runsOf(served));
  }

  private <T> CompletableFuture<T> run(Supplier<@Nullable T> command) {
    return isOpen()
        ? CompletableFuture.supplyAsync(() -> requireNonNull(command.get()), Runnable::run)
        : CompletableFuture.failedFuture(new IllegalStateException("the connection is closed"));
  }

  /** Some drivers return once they have subscribed. Others say so, and then keep the thread. */
  @Override
  public CompletableFuture<?> subscribe(byte[] channel, Consumer<byte[]> listener) {
    Subscriber subscriber = new Subscriber(listener);
    var call = CompletableFuture.runAsync(() -> connection.subscribe(subscriber, channel), thread);
    return CompletableFuture.anyOf(thread.stopIfFails(call, connection::close), subscriber.ready);
  }

  private static final class Subscriber implements MessageListener, SubscriptionListener {
    private final Consumer<byte[]> listener;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();

    Subscriber(Consumer<byte[]> listener) {
      this.listener = listener;
    }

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
