package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockKeyException;
import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Positive;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.aop.Advisor;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authorization.method.AuthorizationManagerBeforeMethodInterceptor;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.MethodValidationPostProcessor;

/**
 * The manual's table of other annotations on a locked method, each at its default order. The rows
 * for transactions and {@code @Async} have test packages of their own.
 */
class NeighboursTest {

  @EnableRetry
  @EnableCaching
  @EnableTransactionManagement
  static class Neighbours {
    @Bean
    static MethodValidationPostProcessor validation() {
      return new MethodValidationPostProcessor();
    }

    /** What {@code @EnableMethodSecurity} registers, with the same order. */
    @Bean
    static Advisor security() {
      return AuthorizationManagerBeforeMethodInterceptor.preAuthorize();
    }

    @Bean
    CacheManager caches() {
      return new ConcurrentMapCacheManager();
    }

    @Bean
    PlatformTransactionManager transactions() {
      return new JdbcTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:"));
    }
  }

  @Validated
  static class Service {
    @Retryable(backoff = @Backoff(1))
    @DistributedLock(key = "#key")
    public Object retried(String key, Callable<?> body) throws Exception {
      return body.call();
    }

    @Retryable(backoff = @Backoff(1))
    @DistributedLock(key = "#key", interruptOnLoss = false)
    @Transactional
    public void retriedTransaction(String key, Runnable body) {
      body.run();
    }

    @Cacheable("values")
    @DistributedLock(key = "#key")
    public String cached(String key) {
      return "value";
    }

    @DistributedLock(key = "#key")
    public void validated(@NotNull String key, @Positive int amount) {}

    @PreAuthorize("denyAll")
    @DistributedLock(key = "#key")
    public void forbidden(String key) {}

    @DistributedLock(key = "{#tenant, #id}")
    public List<String> listed(String tenant, long id) {
      return APP.locks().current().keys();
    }
  }

  @RegisterExtension static final LockedApp APP = new LockedApp(Neighbours.class, Service.class);

  private final Service service = APP.bean(Service.class);
  private final String key = LockedApp.newKey();
  private final AtomicInteger runs = new AtomicInteger();

  @Test
  void springRetryRepeatsAFailedBodyUnderOneLock() throws Exception {
    List<Long> tokens = new ArrayList<>();

    service.retried(
        key,
        () -> {
          tokens.add(APP.locks().current().fencingToken());
          return 1 / (tokens.size() - 1);
        });

    assertThat(tokens).containsExactly(tokens.get(0), tokens.get(0));
  }

  @Test
  void springRetryNeverSeesABusyLock() {
    APP.occupy(key);

    assertThatThrownBy(() -> service.retried(key, runs::incrementAndGet))
        .isInstanceOf(LockBusyException.class)
        .satisfies(
            busy ->
                assertThat(busy.getStackTrace())
                    .noneMatch(frame -> frame.getClassName().contains(".retry.")));
  }

  @Test
  void springRetryDoesNotRepeatABodyThatALossInterrupted() {
    Callable<?> body =
        () -> {
          if (runs.incrementAndGet() == 1) {
            APP.delete(key);
            new CountDownLatch(1).await();
          }
          return null;
        };

    assertThatThrownBy(() -> service.retried(key, body))
        .isInstanceOf(LockLostException.class)
        .hasCauseInstanceOf(InterruptedException.class);
    assertThat(runs).hasValue(1);
  }

  @Test
  void springRetryDoesNotRepeatABodyWhoseCommitWasRefused() {
    Runnable body =
        () -> {
          runs.incrementAndGet();
          APP.delete(key);
        };

    assertThatThrownBy(() -> service.retriedTransaction(key, body))
        .isInstanceOfSatisfying(
            LockLostException.class, lost -> assertThat(lost.bodyFinished()).isTrue());
    assertThat(runs).hasValue(1);
  }

  @Test
  void cacheHitNeedsTheLock() {
    service.cached(key);
    APP.occupy(key);

    assertThatThrownBy(() -> service.cached(key)).isInstanceOf(LockBusyException.class);
  }

  @Test
  void argumentsAreValidatedOnlyOnceTheLockIsTaken() {
    assertThatThrownBy(() -> service.validated(key, -1))
        .isInstanceOf(ConstraintViolationException.class);
    assertThatThrownBy(() -> service.validated(null, 1)).isInstanceOf(LockKeyException.class);
    APP.occupy(key);
    assertThatThrownBy(() -> service.validated(key, -1)).isInstanceOf(LockBusyException.class);
  }

  @Test
  void deniedCallNeverAsksForTheLock() {
    APP.occupy(key);

    assertThatThrownBy(() -> service.forbidden(key)).isInstanceOf(AccessDeniedException.class);
  }

  @Test
  void listOfArgumentsIsALockForEach() {
    assertThat(service.listed("acme", 42)).containsExactly("42", "acme");
  }
}
