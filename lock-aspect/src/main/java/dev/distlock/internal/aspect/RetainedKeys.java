package dev.distlock.internal.aspect;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The keys that were taken inside one transaction, which keeps them until it ends. */
final class RetainedKeys implements HeldKey.User {

  private final @Nullable RetainedKeys completing;

  // Guarded by this.
  private final Set<HeldKey> all = new LinkedHashSet<>();
  private final Map<String, HeldKey> latest = new HashMap<>();
  private List<HeldKey> unconfirmed = new ArrayList<>();
  private boolean retaining = true;

  /**
   * Creates an empty set.
   *
   * @param completing those of the transaction whose completion callback began this one
   */
  RetainedKeys(@Nullable RetainedKeys completing) {
    this.completing = completing;
  }

  synchronized void retain(List<HeldKey> keys) {
    for (HeldKey key : keys) {
      if (retaining && !all.contains(key) && key.join(this)) {
        all.add(key);
        unconfirmed.add(key);
        latest.put(key.hold.key(), key);
      }
    }
  }

  /** Refuses the commit for keys that were lost under its work, even if they were not retained. */
  synchronized void noteLosses(List<HeldKey> keys) {
    keys.stream().filter(key -> key.hold.loss() != null).forEach(all::add);
  }

  synchronized @Nullable HeldKey find(String key) {
    HeldKey own = latest.get(key);
    return own != null || completing == null ? own : completing.find(key);
  }

  /** Asks the store about each key, once. {@link #refuseCommitIfLost} then has the answer. */
  CompletableFuture<?> confirm() {
    List<HeldKey> due;
    synchronized (this) {
      due = unconfirmed;
      unconfirmed = new ArrayList<>();
    }
    return HeldKey.confirm(due);
  }

  void refuseCommitIfLost() {
    HeldKey.refuseCommitIfLost(keys(), () -> true);
  }

  synchronized void stopRetaining() {
    retaining = false;
  }

  CompletableFuture<?> release() {
    synchronized (this) {
      retaining = false;
      latest.clear();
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
