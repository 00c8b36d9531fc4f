package dev.distlock.internal.call;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The keys that were taken inside one transaction, which keeps them until it ends. */
public final class TransactionHolds {

  final Lender lender = new Lender();

  /** The keys that a call can re-enter. */
  final Map<String, ReentrantHold> latest = new ConcurrentHashMap<>();

  /** What the last locked call inside the transaction failed with. */
  volatile @Nullable Throwable lastFailure;

  /** The keys that the commit relies on. Their loss interrupts nothing: the commit finds it. */
  @GuardedBy("this")
  private final Set<ReentrantHold> all = new LinkedHashSet<>();

  @GuardedBy("this")
  private boolean retaining = true;

  synchronized void retainKeysOf(LockedCall call) {
    for (LockRequest request : call.requests) {
      for (String name : request.keys()) {
        ReentrantHold key = call.holdOf(name);
        if (retaining && request.untilTransactionEnds() && !all.contains(key) && key.join(this)) {
          all.add(key);
          latest.put(name, key);
        }
      }
    }
  }

  /** Refuses the commit for keys that were lost under its work, even if they were not retained. */
  synchronized void callEnded(List<ReentrantHold> keys, @Nullable Throwable failure) {
    all.addAll(keys.stream().filter(key -> key.hold.loss() != null).toList());
    lastFailure = failure;
  }

  synchronized List<ReentrantHold> keys() {
    return List.copyOf(all);
  }

  public synchronized void stopRetaining() {
    retaining = false;
  }

  public CompletableFuture<?> release() {
    stopRetaining();
    latest.clear();
    return ReentrantHold.forAll(keys(), key -> key.leave(this));
  }
}
