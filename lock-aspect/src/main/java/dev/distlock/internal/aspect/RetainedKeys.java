package dev.distlock.internal.aspect;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The keys that were taken inside one transaction, which keeps them until it ends. */
final class RetainedKeys implements HeldKey.User {

  // Guarded by this.
  private final Set<HeldKey> all = new LinkedHashSet<>();
  private final Map<String, HeldKey> latest = new HashMap<>();
  private boolean ended;

  synchronized void retain(List<HeldKey> keys) {
    for (HeldKey key : keys) {
      if (!ended && !all.contains(key) && key.join(this)) {
        all.add(key);
        latest.put(key.hold.key(), key);
      }
    }
  }

  synchronized @Nullable HeldKey find(String key) {
    return ended ? null : latest.get(key);
  }

  /** Asks the store about each key. {@link #refuseCommitIfLost} then has the answer. */
  CompletableFuture<?> confirm() {
    return HeldKey.forAll(keys(), key -> key.hold.confirm());
  }

  void refuseCommitIfLost() {
    HeldKey.refuseCommitIfLost(keys(), true);
  }

  CompletableFuture<?> release() {
    synchronized (this) {
      ended = true;
    }
    return HeldKey.forAll(keys(), key -> key.leave(this));
  }

  private synchronized List<HeldKey> keys() {
    return List.copyOf(all);
  }

  /** The commit finds out. */
  @Override
  public void keyLost() {}

  @Override
  public boolean admits(HeldKey.User newcomer) {
    return true;
  }
}
