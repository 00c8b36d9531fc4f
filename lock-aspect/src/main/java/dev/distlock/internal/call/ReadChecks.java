package dev.distlock.internal.call;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the {@link ReadGuard}s want to check when one call's work ends. */
public final class ReadChecks {

  private final List<Runnable> checks = new ArrayList<>(0);

  ReadChecks() {}

  void begin(List<ReadGuard> guards, String key, @Nullable Invocation invocation) {
    for (ReadGuard guard : guards) {
      checks.add(guard.keyAcquired(key, invocation));
    }
  }

  /** Runs every check, and throws if the work may have read what was stale. */
  public void afterReturn() {
    List<RuntimeException> stale = runAll();
    if (!stale.isEmpty()) {
      throw stale.get(0);
    }
  }

  /** Runs every check. The work's own failure stands, and suppresses what they find. */
  public void afterFailure(Throwable failure) {
    runAll().forEach(failure::addSuppressed);
  }

  private List<RuntimeException> runAll() {
    List<RuntimeException> stale = new ArrayList<>(0);
    for (Runnable check : checks) {
      try {
        check.run();
      } catch (RuntimeException e) {
        stale.add(e);
      }
    }
    return stale;
  }
}
