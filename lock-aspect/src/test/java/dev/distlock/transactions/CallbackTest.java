package dev.distlock.transactions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.event.TransactionPhase.BEFORE_COMMIT;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.async.LockedApp;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;

/** What else acts around a commit: listeners, a transactional RedisTemplate and the cache. */
class CallbackTest extends TransactionFixture {

  record BeforeCommit(Work work) {}

  record AfterCommit(Work work) {}

  static class Service {
    private final ApplicationEventPublisher events;

    Service(ApplicationEventPublisher events) {
      this.events = events;
    }

    public void publish(Object event) {
      events.publishEvent(event);
    }

    @TransactionalEventListener(phase = BEFORE_COMMIT)
    public void on(BeforeCommit event) throws Exception {
      event.work().run();
    }

    @TransactionalEventListener
    public void on(AfterCommit event) throws Exception {
      event.work().run();
    }

    @Cacheable(cacheNames = "values", key = "#key")
    @DistributedLock(key = "#key")
    public String cached(String key, Supplier<String> load) {
      return load.get();
    }
  }

  @EnableCaching
  static class Caching {
    @Bean
    CacheManager cacheManager() {
      SimpleCacheManager manager = new SimpleCacheManager();
      manager.setCaches(
          List.of(
              new ConcurrentMapCache("values") {
                @Override
                public void put(Object key, Object value) {
                  super.put(key, value + ", stored locked: " + APP.isLocked((String) key));
                }
              }));
      return manager;
    }
  }

  @RegisterExtension
  static final LockedApp APP = new LockedApp(Jdbc.class, Caching.class, Service.class);

  private final Service service = APP.bean(Service.class);

  CallbackTest() {
    super(APP);
  }

  @Test
  void afterCommitListenerOfTheMethodsOwnTransactionReenters() throws Exception {
    calls.lockedTransaction(key, this::incrementNowAndAfterCommit);

    assertCommittedAndFree(2);
  }

  @Test
  void afterCommitListenerOfTheCallersTransactionReenters() throws Exception {
    calls.transaction(() -> calls.locked(key, this::incrementNowAndAfterCommit));

    assertCommittedAndFree(2);
  }

  private void incrementNowAndAfterCommit() {
    increment();
    service.publish(
        new AfterCommit(() -> calls.newTransaction(() -> calls.locked(key, this::increment))));
  }

  @Test
  void lockTakenByAnAfterCommitListenerEndsWithItsMethod() throws Exception {
    List<Boolean> lockedAfterwards = new ArrayList<>();
    Work listener =
        () -> {
          calls.locked(key, () -> {});
          lockedAfterwards.add(app.isLocked(key));
        };

    calls.transaction(
        () -> calls.locked(LockedApp.newKey(), () -> service.publish(new AfterCommit(listener))));

    assertThat(lockedAfterwards).containsExactly(false);
  }

  @Test
  void lockTakenInAnAfterCommitSynchronizationIsFreed() throws Exception {
    calls.transaction(() -> afterCommit(() -> app.locks().tryAcquire(key).orElseThrow().close()));

    assertCommittedAndFree(0);
  }

  @Test
  void lossInAnAfterCommitListenerDoesNotFailTheCall() throws Exception {
    calls.lockedTransaction(
        key,
        () -> {
          increment();
          afterCommit(this::loseNoticed);
        });

    assertThat(Thread.interrupted()).isFalse();
    assertCommittedAndFree(1);
  }

  @Test
  void lockTakenByABeforeCommitListenerIsConfirmedToo() {
    var event = new BeforeCommit(() -> calls.locked(key, this::incrementAndLoseUnnoticed));

    assertLostAndRolledBack(() -> calls.transaction(() -> service.publish(event)));
  }

  @Test
  void transactionalRedisTemplateExecutesBeforeTheLockIsFreed() throws Exception {
    var redis = new StringRedisTemplate(app.bean(RedisConnectionFactory.class));
    redis.setEnableTransactionSupport(true);
    // Queued in the MULTI, this copies the lock key as it is at the EXEC.
    Work copyLock = () -> redis.copy("lock:" + key, "copy:" + key, true);

    calls.transaction(
        () -> {
          calls.locked(key, copyLock);
          assertThat(app.redis().commands().exists("copy:" + key)).as("queued").isZero();
          calls.locked(LockedApp.newKey(), this::increment);
        });

    assertThat(app.redis().commands().exists("copy:" + key)).as("locked at the EXEC").isOne();
    assertCommittedAndFree(1);
  }

  @Test
  void cacheIsReadAndFilledUnderTheLock() {
    service.cached(key, () -> "first");
    assertThat(service.cached(key, () -> "second")).isEqualTo("first, stored locked: true");

    app.occupy(key);
    assertThatThrownBy(() -> service.cached(key, () -> "third"))
        .isInstanceOf(LockBusyException.class);
  }

  private static void afterCommit(Runnable action) {
    registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCommit() {
            action.run();
          }
        });
  }
}
