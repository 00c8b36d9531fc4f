package dev.distlock.internal.redis.client;

import java.sql.Connection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * Works with any connection factory, through its blocking API. Each connection is kept, so that an
 * exhausted pool cannot stop renewals, and has one worker thread.
 */
final class FactoryDriver implements RedisDriver {

  /** A cluster's batches are per slot and so mostly single; they need more threads. */
  private static final int CLUSTER_LINKS = 8;

  /** Workers of ended connections linger until the driver's own timeout frees them. */
  private static final int MAX_WORKERS = 32;

  private final RedisConnectionFactory factory;
  private final ThreadFactory threads;
  private final boolean cluster;
  private final boolean oneSocket;
  private final Semaphore workers = new Semaphore(MAX_WORKERS);

  FactoryDriver(RedisConnectionFactory factory, ThreadFactory threads) {
    this.factory = factory;
    this.threads = threads;
    cluster = isCluster(factory);
    oneSocket =
        !cluster
            && ClassUtils.isPresent("redis.clients.jedis.Jedis", getClass().getClassLoader())
            && factory instanceof JedisConnectionFactory;
  }

  /** The one way to ask any factory without reaching Redis. */
  private static boolean isCluster(RedisConnectionFactory factory) {
    try {
      factory.getClusterConnection().close();
      return true;
    } catch (InvalidDataAccessApiUsageException | InvalidDataAccessResourceUsageException e) {
      return false;
    }
  }

  @Override
  public boolean isCluster() {
    return cluster;
  }

  @Override
  public boolean mayResend() {
    return !oneSocket;
  }

  @Override
  public boolean canAwaitReplicas() {
    return oneSocket;
  }

  @Override
  public Object route(int slot) {
    return slot % CLUSTER_LINKS;
  }

  @Override
  public CompletableFuture<?> refreshRoutes() {
    return CompletableFuture.completedFuture(this);
  }

  @Override
  public CompletableFuture<RedisLink> connect(Object route) {
    if (!workers.tryAcquire()) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("earlier connections are still waiting for the driver"));
    }
    Worker worker = new Worker();
    return CompletableFuture.<RedisLink>supplyAsync(() -> new FactoryLink(borrow(), worker), worker)
        .whenComplete(
            (opened, failure) -> {
              if (failure != null) {
                worker.stop();
              }
            });
  }

  @Override
  public CompletableFuture<Connection> subscribe(byte[] channel, Consumer<byte[]> listener) {
    return new FactorySubscription(listener, threads).start(this::borrow, channel);
  }

  private BorrowedConnection borrow() {
    return new BorrowedConnection(factory.getConnection(), oneSocket);
  }

  @Override
  public void close() {}

  /** The thread of one connection. What it is given after {@link #stop} is dropped. */
  final class Worker implements Executor {
    private final ExecutorService thread = Executors.newSingleThreadExecutor(threads);
    private volatile Runnable cleanUp = () -> {};

    void onStop(Runnable cleanUp) {
      this.cleanUp = cleanUp;
    }

    boolean isStopped() {
      return thread.isShutdown();
    }

    @Override
    public synchronized void execute(Runnable task) {
      if (!isStopped()) {
        thread.execute(task);
      }
    }

    synchronized void stop() {
      if (!isStopped()) {
        // Submitted, because closing a broken connection throws, and that is no news.
        thread.submit(() -> cleanUp.run());
        thread.execute(workers::release);
        thread.shutdown();
      }
    }
  }
}
