package dev.distlock.internal.ops;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.store.StoreFault;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Checks the store. It names no health type, since those differ between Boot 3 and Boot 4. */
public final class LockHealth {

  /** A status code, {@code UP} or {@code DOWN}, and its details. */
  public record Report(String status, Map<String, Object> details) {}

  private final LockRuntime runtime;
  private final Supplier<RedisConnectionFactory> factory;
  private final OptionalInt replicaAcks;
  private final Duration timeout;
  private final SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor("distlock-health-");

  // Guarded by this.
  private CompletableFuture<Optional<Eviction>> reading =
      CompletableFuture.completedFuture(Optional.empty());

  public LockHealth(
      LockRuntime runtime,
      Supplier<RedisConnectionFactory> factory,
      OptionalInt replicaAcks,
      Duration timeout) {
    this.runtime = runtime;
    this.factory = factory;
    this.replicaAcks = replicaAcks;
    this.timeout = timeout;
    threads.setDaemon(true);
  }

  /** Returns within the timeout, whatever Redis does. */
  public Report check() {
    if (!(runtime.store() instanceof RedisLockStore store)) {
      return new Report("UP", Map.of("store", "local"));
    }
    CompletableFuture<Optional<Eviction>> eviction = readEviction();
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("store", "redis");
    details.put("replicaAcks", replicaAcks.isEmpty() ? "auto" : "" + replicaAcks.getAsInt());
    details.put("replicaAcksInForce", store.requiredAcks());
    try {
      // Runs the lock script on the lock's own connection. No lock has the empty key.
      store.inspect("").copy().orTimeout(timeout.toMillis(), MILLISECONDS).join();
    } catch (CompletionException e) {
      details.put("error", String.valueOf(StoreFault.of(e).getMessage()));
      return new Report("DOWN", details);
    }
    describe(eviction.join(), details);
    return new Report("UP", details);
  }

  /** The application's connection can block for minutes, so only one thread at a time does. */
  private synchronized CompletableFuture<Optional<Eviction>> readEviction() {
    if (reading.isDone()) {
      reading = CompletableFuture.supplyAsync(() -> Eviction.read(factory.get()), threads);
    }
    return reading
        .exceptionally(failure -> Optional.empty())
        .completeOnTimeout(Optional.empty(), timeout.toMillis(), MILLISECONDS);
  }

  private static void describe(Optional<Eviction> eviction, Map<String, Object> details) {
    details.put("evictionPolicy", eviction.map(Eviction::policy).orElse("unknown"));
    if (eviction.isEmpty()) {
      details.put(
          "warning",
          "Redis answered neither INFO nor CONFIG GET. Check that maxmemory-policy is noeviction:"
              + " any other can drop a held lock");
    } else if (eviction.get().canDropLocks()) {
      details.put(
          "warning",
          "Redis can drop a held lock when its memory is full. Set maxmemory-policy to noeviction");
    }
  }
}
