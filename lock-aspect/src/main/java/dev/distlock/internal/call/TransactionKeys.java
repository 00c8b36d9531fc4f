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
public final class TransactionKeys implements KeyUser {

  private final Lender lender = new Lender();

  /** The keys that a call can re-enter. A key that was lost and taken again has its latest hold. */
  private final Map<String, KeyInUse> byName = new ConcurrentHashMap<>();

  /** The keys that the commit relies on. Their loss interrupts nothing: the commit finds it. */
  @GuardedBy("this")
  private final Set<KeyInUse> reliedOn = new LinkedHashSet<>();

  /** False once the outcome is known, since later calls can no longer write to the transaction. */
  @GuardedBy("this")
  private boolean keepsNewKeys = true;

  @GuardedBy("this")
  private @Nullable Throwable lastFailure;

  synchronized void keepKeysOf(LockedCall call) {
    for (LockRequest request : call.requests()) {
      if (keepsNewKeys && request.untilTransactionEnds()) {
        request.keys().forEach(name -> keep(call.held(name)));
      }
    }
  }

  private synchronized void keep(KeyInUse key) {
    if (!reliedOn.contains(key) && key.join(this)) {
      reliedOn.add(key);
      byName.put(key.key(), key);
    }
  }

  /** Refuses the commit for keys that were lost under its work, even if it did not keep them. */
  synchronized void callEnded(List<KeyInUse> keys, @Nullable Throwable failure) {
    reliedOn.addAll(keys.stream().filter(KeyInUse::isKnownLost).toList());
    lastFailure = failure;
  }

  public synchronized void keepNoNewKeys() {
    keepsNewKeys = false;
  }

  /** The future completes when each key is freed, or left to its other users. */
  public CompletableFuture<?> release() {
    keepNoNewKeys();
    byName.clear();
    return KeyInUse.forAll(reliedOn(), key -> key.leave(this));
  }

  @Nullable KeyInUse find(String key) {
    return byName.get(key);
  }

  Set<String> names() {
    return Set.copyOf(byName.keySet());
  }

  synchronized List<KeyInUse> reliedOn() {
    return List.copyOf(reliedOn);
  }

  /** Returns what the last locked call inside the transaction failed with. */
  synchronized @Nullable Throwable lastFailure() {
    return lastFailure;
  }

  Lender lender() {
    return lender;
  }
}
