package dev.distlock.autoconfigure;

import dev.distlock.internal.Text;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LocalLockStore;
import dev.distlock.test.TestLocks;

/** Steers the runtime's present store, which is new each time that the context starts. */
final class LocalTestLocks implements TestLocks {

  private final LockRuntime runtime;

  LocalTestLocks(LockRuntime runtime) {
    this.runtime = runtime;
  }

  @Override
  public void makeBusy(String key) {
    store().makeBusy(key);
  }

  @Override
  public void lose(String key) {
    if (!store().revoke(key)) {
      throw new IllegalStateException(
          "Nobody holds the lock %s. Lose it while the locked code runs, and give the key without distributed-lock.key-prefix"
              .formatted(Text.quote(key)));
    }
  }

  @Override
  public void makeUnavailable() {
    store().makeUnavailable();
  }

  @Override
  public void reset() {
    store().reset();
  }

  private LocalLockStore store() {
    return (LocalLockStore) runtime.store();
  }
}
