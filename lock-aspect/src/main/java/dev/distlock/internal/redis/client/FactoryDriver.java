package dev.distlock.internal.redis.client;

import java.sql.Connection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.dao.InvalidDataAccessApiUsageException;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/**
 * Works with any connection factory, through its blocking API. The factory chooses the server. Each
 * connection is kept, so that an exhausted pool cannot stop renewals, and has one thread.
 */
final class FactoryDriver implements RedisDriver {
  /** Threads of ended connections linger until the driver's own timeout frees them. */
  private static final int MAX_LINKS = 128;

  private final RedisConnectionFactory factory;
  private final ThreadFactory threads;
  private final Deployment deployment;
  private final Semaphore links = new Semaphore(MAX_LINKS);

  FactoryDriver(RedisConnectionFactory factory, ThreadFactory threads) {
    this.factory = factory;
    this.threads = threads;
    deployment =
        isCluster(factory)
            ? new Deployment(Deployment.Kind.CLUSTER, List.of(Address.CONFIGURED), "")
            : Deployment.ONE_ADDRESS;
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
  public Deployment deployment() {
    return deployment;
  }

  @Override
  public boolean isDirect() {
    return false;
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address server) {
    return open(factory::getConnection);
  }

  @Override
  public CompletableFuture<RedisLink> connectToInformant(Address informant) {
    return open(factory::getClusterConnection);
  }

  private CompletableFuture<RedisLink> open(Supplier<RedisConnection> connections) {
    if (!links.tryAcquire()) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("earlier connections are still waiting for the driver"));
    }
    LinkThread thread = new LinkThread(work -> threads.newThread(() -> runLink(work)));
    return thread.open(() -> new FactoryLink(connections.get(), thread));
  }

  private void runLink(Runnable work) {
    work.run();
    links.release();
  }

  @Override
  public CompletableFuture<Connection> subscribe(
      Address server, byte[] channel, Consumer<byte[]> listener) {
    return new FactorySubscription(listener, threads).start(factory::getConnection, channel);
  }

  @Override
  public void close() {}
}
