package dev.distlock.internal.call;

import dev.distlock.LockLostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The keys that were taken inside one transaction, which keeps them until it ends. */
public final class TransactionHolds implements ReentrantHold.User {

  final Lender lender;

  private final @Nullable TransactionHolds completing;

  // Guarded by this.
  private final Set<ReentrantHold> all = new LinkedHashSet<>();
  private final Map<String, ReentrantHold> latest = new HashMap<>();
  private List<ReentrantHold> unconfirmed = new ArrayList<>();
  private boolean retaining = true;
  private volatile @Nullable Throwable lastFailure;

  /**
   * Creates an empty set.
   *
   * @param completing those of the transaction whose completion callback began this one
   */
  public TransactionHolds(@Nullable TransactionHolds completing) {
    this.completing = completing;
    lender = completing == null ? new Lender() : completing.lender;
  }

  synchronized void retain(List<ReentrantHold> keys) {
    for (ReentrantHold key : keys) {
      if (retaining && !all.contains(key) && key.join(this)) {
        all.add(key);
        unconfirmed.add(key);
        latest.put(key.hold.key(), key);
      }
    }
  }

  /** Refuses the commit for keys that were lost under its work, even if they were not retained. */
  synchronized void callEnded(List<ReentrantHold> keys, @Nullable Throwable failure) {
    keys.stream().filter(key -> key.hold.loss() != null).forEach(all::add);
    lastFailure = failure;
  }

  synchronized @Nullable ReentrantHold find(String key) {
    ReentrantHold own = latest.get(key);
    return own != null || completing == null ? own : completing.find(key);
  }

  synchronized List<String> keptKeys() {
    return List.copyOf(latest.keySet());
  }

  /** Asks the store about each key, once. {@link #refuseCommitIfLost} then has the answer. */
  public CompletableFuture<?> confirm() {
    List<ReentrantHold> due;
    synchronized (this) {
      due = unconfirmed;
      unconfirmed = new ArrayList<>();
    }
    return ReentrantHold.confirm(due);
  }

  public void refuseCommitIfLost() {
    Throwable thrown = lastFailure;
    LockLostException lost = ReentrantHold.commitRefusal(keys(), thrown == null, thrown);
    if (lost != null) {
      throw lost;
    }
  }

  public synchronized void stopRetaining() {
    retaining = false;
  }

  public CompletableFuture<?> release() {
    synchronized (this) {
      retaining = false;
      latest.clear();
    }
    return ReentrantHold.forAll(keys(), key -> key.leave(this));
  }

  private synchronized List<ReentrantHold> keys() {
    return List.copyOf(all);
  }

  /** The commit finds out. */
  @Override
  public void keyLost(String key) {}

  @Override
  public boolean admits(ReentrantHold.User newcomer) {
    return true;
  }
}
