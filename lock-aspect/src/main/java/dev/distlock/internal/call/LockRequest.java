package dev.distlock.internal.call;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.engine.NamedKeys;
import dev.distlock.internal.store.LeaseSpec;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one annotation or handle asks for, with the defaults filled in.
 *
 * @param maxHoldNanos 0 for no limit
 * @param reads {@link ReadGuard#NONE} if reads need not be fresh
 * @param declaration null unless an annotation asks
 */
public record LockRequest(
    NamedKeys named,
    LeaseSpec spec,
    Minimum minimum,
    long waitNanos,
    long maxHoldNanos,
    boolean untilTransactionEnds,
    ReadGuard reads,
    @Nullable Declaration declaration) {

  /** How the minimum hold of the {@link #spec} applies. */
  enum Minimum {
    UNLESS_FAILED,
    ALWAYS,
    /** Always, and it counts again from the end of the work. */
    AFTER_THE_WORK
  }

  List<String> keys() {
    return named.keys();
  }

  boolean covers(String key) {
    return Collections.binarySearch(keys(), key) >= 0;
  }

  boolean stopsOnLoss() {
    return declaration != null && declaration.annotation().interruptOnLoss();
  }

  static List<String> keysOf(List<LockRequest> requests) {
    return requests.size() == 1
        ? requests.get(0).keys()
        : requests.stream().flatMap(each -> each.keys().stream()).distinct().sorted().toList();
  }
}
