package dev.distlock.internal.redis.client;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.Message;
import org.springframework.data.redis.connection.MessageListener;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.Subscription;
import org.springframework.data.redis.connection.SubscriptionListener;

/**
 * A subscription through the application's factory. It has a thread for as long as it lasts,
 * because some drivers' {@code subscribe} does not return before that.
 */
final class FactorySubscription
    implements RedisDriver.Connection, MessageListener, SubscriptionListener {

  private final Consumer<byte[]> listener;
  private final Executor newThread;
  private final CompletableFuture<RedisDriver.Connection> subscribed = new CompletableFuture<>();
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
  private volatile @Nullable RedisConnection open;

  FactorySubscription(Consumer<byte[]> listener, ThreadFactory threads) {
    this.listener = listener;
    this.newThread = task -> threads.newThread(task).start();
  }

  CompletableFuture<RedisDriver.Connection> start(
      Supplier<RedisConnection> connections, byte[] channel) {
    newThread.execute(() -> listen(connections, channel));
    return subscribed;
  }

  private void listen(Supplier<RedisConnection> connections, byte[] channel) {
    try (RedisConnection connection = connections.get()) {
      open = connection;
      connection.subscribe(this, channel);
      subscribed.complete(this);
      ended.join();
    } catch (RuntimeException e) {
      subscribed.completeExceptionally(e);
      ended.complete(true);
    }
  }

  private void hangUp() {
    Optional.ofNullable(open).map(RedisConnection::getSubscription).ifPresent(Subscription::close);
  }

  @Override
  public void onChannelSubscribed(byte[] channel, long count) {
    subscribed.complete(this);
  }

  @Override
  public void onMessage(Message message, byte @Nullable [] pattern) {
    listener.accept(message.getBody());
  }

  @Override
  public boolean isOpen() {
    return !ended.isDone();
  }

  @Override
  public void close() {
    if (isOpen()) {
      CompletableFuture.runAsync(this::hangUp, newThread)
          .whenComplete((done, failure) -> ended.complete(true));
    }
  }
}
