package dev.distlock.internal.call;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A key that a call has taken, and not merely re-entered, with {@code freshReads} on. */
public final class TakenKey {

  private final List<KeyInUse> keys;
  private final String method;
  private final @Nullable Invocation invocation;

  private TakenKey(List<KeyInUse> keys, String method, @Nullable Invocation invocation) {
    this.keys = keys;
    this.method = method;
    this.invocation = invocation;
  }

  /** For a call that has started. If it has taken several such keys, one stands for them all. */
  static Optional<TakenKey> by(LockedCall call, @Nullable Invocation invocation) {
    List<KeyInUse> taken = new ArrayList<>(1);
    for (LockRequest request : call.requests()) {
      for (String name : request.keys()) {
        KeyInUse key = call.held(name);
        if (request.freshReads() && key.wasTakenBy(call)) {
          taken.add(key);
        }
      }
    }
    return taken.isEmpty()
        ? Optional.empty()
        : Optional.of(new TakenKey(taken, call.holder().method(), invocation));
  }

  public String key() {
    return keys.get(0).key();
  }

  /** Names the taker in messages. */
  public String method() {
    return method;
  }

  /** Null for a handle. */
  public @Nullable Invocation invocation() {
    return invocation;
  }

  /** Runs an action that must not block, on any thread, once none of the keys is in use. */
  public void whenFreed(Runnable action) {
    KeyInUse.forAll(keys, KeyInUse::unused).thenRun(action);
  }
}
