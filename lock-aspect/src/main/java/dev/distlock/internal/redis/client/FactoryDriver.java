package dev.distlock.internal.redis.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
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
  private final Deployment deployment;
  private final ThreadFactory threads;
  private final Semaphore links = new Semaphore(MAX_LINKS);

  FactoryDriver(RedisConnectionFactory factory, ThreadFactory threads) {
    this.factory = factory;
    this.deployment = deploymentOf(factory);
    this.threads = threads;
  }

  /** A factory that is not for a cluster says so by refusing, and does not reach Redis for that. */
  private static Deployment deploymentOf(RedisConnectionFactory factory) {
    try {
      factory.getClusterConnection().close();
      return new Deployment(Deployment.Kind.CLUSTER, List.of(Address.CONFIGURED), "");
    } catch (InvalidDataAccessApiUsageException
        | InvalidDataAccessResourceUsageException noCluster) {
      return Deployment.ONE_ADDRESS;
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
    if (!links.tryAcquire()) {
      return CompletableFuture.failedFuture(
          new IllegalStateException("earlier connections are still waiting for the driver"));
    }
    LinkThread thread = new LinkThread(work -> threads.newThread(() -> runLink(work)));
    return thread.open(() -> new FactoryLink(borrow(), thread, threads));
  }

  private RedisConnection borrow() {
    boolean cluster = deployment.kind() == Deployment.Kind.CLUSTER;
    return cluster ? factory.getClusterConnection() : factory.getConnection();
  }

  private void runLink(Runnable work) {
    work.run();
    links.release();
  }

  @Override
  public void close() {}
}
