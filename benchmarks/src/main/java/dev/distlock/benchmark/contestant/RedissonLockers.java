package dev.distlock.benchmark.contestant;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RLockReactive;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RReadWriteLock;
import org.redisson.api.RedissonClient;
import org.redisson.api.RedissonReactiveClient;
import org.redisson.config.Config;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import reactor.core.publisher.Mono;

/** Redisson at its defaults, called directly: it has no annotation to pay for. */
@Import(Database.class)
class RedissonLockers implements Lockers, DisposableBean {
  private static final String SCHEME = "redis://";

  private final RedissonClient client;
  private final RedissonReactiveClient reactive;
  private final Database database;
  private final Map<Integer, RPermitExpirableSemaphore> semaphores = new ConcurrentHashMap<>();

  RedissonLockers(Environment environment, Database database) {
    this.client = Redisson.create(config(environment));
    this.reactive = client.reactive();
    this.database = database;
  }

  private static Config config(Environment environment) {
    Config config = new Config().setPassword(environment.getProperty("spring.data.redis.password"));
    String[] cluster = environment.getProperty("spring.data.redis.cluster.nodes", String[].class);
    if (cluster != null) {
      for (String node : cluster) {
        config.useClusterServers().addNodeAddress(SCHEME + node);
      }
      return config;
    }
    String[] sentinels =
        environment.getProperty("spring.data.redis.sentinel.nodes", String[].class);
    if (sentinels != null) {
      config
          .useSentinelServers()
          .setMasterName(environment.getRequiredProperty("spring.data.redis.sentinel.master"))
          .setClientName(environment.getProperty("spring.data.redis.client-name"))
          .addSentinelAddress(
              Stream.of(sentinels).map(node -> SCHEME + node).toArray(String[]::new));
      return config;
    }
    String primary =
        environment.resolveRequiredPlaceholders(
            SCHEME + "${spring.data.redis.host}:${spring.data.redis.port}");
    String replica = environment.getProperty(Contestant.REPLICA_PROPERTY);
    if (replica == null) {
      config.useSingleServer().setAddress(primary);
    } else {
      // Redisson waits for replicas only when it is told of them.
      config.useMasterSlaveServers().setMasterAddress(primary).addSlaveAddress(SCHEME + replica);
    }
    return config;
  }

  @Override
  public Locker locker(Style style) {
    return switch (style) {
      case PLAIN, WAITING, PROGRAMMATIC -> (id, body) -> Work.holding(lock(id), body);
      case BRIEF_WAIT -> (id, body) -> Work.holdingAfterBriefWait(lock(id), body);
      case TRANSACTIONAL -> (id, body) -> Work.holding(lock(id), () -> database.update(id, body));
      case FUTURE -> this::future;
      case MONO -> this::mono;
      case MANY_KEYS -> (id, body) -> Work.holding(multiLock(id), body);
      case READ -> (id, body) -> Work.holding(readWriteLock(id).readLock(), body);
      case WRITE -> (id, body) -> Work.holding(readWriteLock(id).writeLock(), body);
      case SEMAPHORE -> this::limited;
    };
  }

  @Override
  public void destroy() {
    client.shutdown();
  }

  private RLock lock(int id) {
    return client.getLock("redisson:order:" + id);
  }

  private RLock multiLock(int id) {
    return client.getMultiLock(
        Work.manyKeys(id).stream().map(client::getLock).toArray(RLock[]::new));
  }

  private RReadWriteLock readWriteLock(int id) {
    return client.getReadWriteLock("redisson:shared:" + id);
  }

  private void future(int id, Runnable body) {
    RLock lock = lock(id);
    long owner = Thread.currentThread().getId();
    lock.lockAsync(owner)
        .thenCompose(locked -> Work.inBackground(body))
        .thenCompose(done -> lock.unlockAsync(owner))
        .toCompletableFuture()
        .join();
  }

  private void mono(int id, Runnable body) {
    RLockReactive lock = reactive.getLock("redisson:order:" + id);
    long owner = Thread.currentThread().getId();
    Mono.usingWhen(
            lock.lock(owner).thenReturn(lock),
            held -> Mono.fromRunnable(body),
            held -> held.unlock(owner))
        .block();
  }

  private void limited(int id, Runnable body) throws InterruptedException {
    RPermitExpirableSemaphore semaphore = semaphores.computeIfAbsent(id, this::newSemaphore);
    String permit = semaphore.acquire(30, TimeUnit.SECONDS);
    try {
      body.run();
    } finally {
      semaphore.release(permit);
    }
  }

  private RPermitExpirableSemaphore newSemaphore(int id) {
    RPermitExpirableSemaphore semaphore =
        client.getPermitExpirableSemaphore("redisson:permits:" + id);
    semaphore.trySetPermits(Style.PERMITS);
    return semaphore;
  }
}
