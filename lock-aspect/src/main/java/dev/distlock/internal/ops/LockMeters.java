package dev.distlock.internal.ops;

import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.function.ToIntFunction;

/**
 * This node's holders, waiters, losses and recoveries. They are counted when read, so calls pay
 * nothing.
 */
public final class LockMeters implements MeterBinder {
  private final LockRuntime runtime;

  public LockMeters(LockRuntime runtime) {
    this.runtime = runtime;
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    Gauge.builder("distributed.lock.holders", () -> sum(KeyActivity::holders))
        .description("Holds on this node, one for each key and holder")
        .register(registry);
    Gauge.builder("distributed.lock.waiters", () -> sum(KeyActivity::waiters))
        .description("Callers on this node that are acquiring a key")
        .register(registry);
    FunctionCounter.builder("distributed.lock.losses", runtime, now -> now.engine().losses())
        .description("Holds that ended before their holder let go")
        .register(registry);
    FunctionCounter.builder(
            "distributed.lock.recoveries",
            runtime,
            now -> now.store() instanceof RedisLockStore store ? store.recoveries() : 0)
        .description("Times that Redis may have lost locks, and the nodes put them back")
        .register(registry);
  }

  private int sum(ToIntFunction<KeyActivity> count) {
    return runtime.engine().activity().stream().mapToInt(count).sum();
  }
}
