package dev.distlock.internal.ops;

import dev.distlock.LockStatus;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.Waits;
import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.HolderText;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.internal.store.StoreFault;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.CompletionException;

/** Tells who has a key, on any node, and takes nothing. */
public final class KeyInspector {
  private final LockRuntime runtime;

  public KeyInspector(LockRuntime runtime) {
    this.runtime = runtime;
  }

  /** Takes the key as it is locked, after any customizer. */
  public Optional<LockStatus> inspect(String key) {
    try {
      return Waits.valueOf(runtime.store().inspect(key)).map(status -> describe(key, status));
    } catch (CompletionException e) {
      StoreFault fault = StoreFault.of(e);
      throw new LockUnavailableException(key, String.valueOf(fault.getMessage()), fault);
    }
  }

  LockStatus describe(String key, KeyStatus status) {
    return new LockStatus(
        key,
        status.shared(),
        status.owners().stream().map(HolderText::parse).toList(),
        status.millisLeft() < 0
            ? ChronoUnit.FOREVER.getDuration()
            : Duration.ofMillis(status.millisLeft()),
        status.lineLength(),
        runtime.engine().activity(key).map(KeyActivity::waiters).orElse(0));
  }
}
