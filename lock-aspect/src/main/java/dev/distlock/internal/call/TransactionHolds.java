package dev.distlock.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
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

  final Lender lender = new Lender();

  /** The keys that the commit relies on. */
  @GuardedBy("this")
  private final Set<ReentrantHold> all = new LinkedHashSet<>();

  /** Those of them that a call can re-enter. */
  @GuardedBy("this")
  private final Map<String, ReentrantHold> latest = new HashMap<>();

  @GuardedBy("this")
  private final List<ReadGuard.Check> readChecks = new ArrayList<>();

  @GuardedBy("this")
  private boolean retaining = true;

  private volatile @Nullable Throwable lastFailure;

  synchronized void retain(List<ReentrantHold> keys) {
    for (ReentrantHold key : keys) {
      if (retaining && !all.contains(key) && key.join(this)) {
        all.add(key);
        latest.put(key.hold.key(), key);
      }
    }
  }

  /** Refuses the commit for keys that were lost under its work, even if they were not retained. */
  synchronized void callEnded(List<ReentrantHold> keys, @Nullable Throwable failure) {
    all.addAll(keys.stream().filter(key -> key.hold.loss() != null).toList());
    lastFailure = failure;
  }

  @Nullable Throwable lastFailure() {
    return lastFailure;
  }

  synchronized void add(ReadGuard.Check check) {
    readChecks.add(check);
  }

  synchronized List<ReadGuard.Check> readChecks() {
    return List.copyOf(readChecks);
  }

  synchronized @Nullable ReentrantHold find(String key) {
    return latest.get(key);
  }

  synchronized List<String> keptKeys() {
    return List.copyOf(latest.keySet());
  }

  synchronized List<ReentrantHold> keys() {
    return List.copyOf(all);
  }

  public synchronized void stopRetaining() {
    retaining = false;
  }

  public CompletableFuture<?> release() {
    synchronized (this) {
      retaining = false;
      latest.clear();
    }
    readChecks().forEach(ReadGuard.Check::callersTransactionEnded);
    return ReentrantHold.forAll(keys(), key -> key.leave(this));
  }

  /** Nothing is interrupted: the {@link Commit} finds the loss. */
  @Override
  public void keyLost(String key) {}

  @Override
  public boolean admits(ReentrantHold.User newcomer) {
    return true;
  }
}
