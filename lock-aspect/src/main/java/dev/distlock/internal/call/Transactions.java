package dev.distlock.internal.call;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The transactions around a call, outermost first.
 *
 * @param open those that the call can write to, each of which keeps its keys
 * @param suspended those that {@code REQUIRES_NEW} or the like has set aside
 */
public record Transactions(List<TransactionKeys> open, List<TransactionKeys> suspended) {

  public static final Transactions NONE = new Transactions(List.of(), List.of());

  static Transactions of(TransactionKeys only) {
    return new Transactions(List.of(only), List.of());
  }

  boolean anyOpen() {
    return !open.isEmpty();
  }

  void keepKeysOf(LockedCall call) {
    open.forEach(transaction -> transaction.keepKeysOf(call));
  }

  void callEnded(List<KeyInUse> keys, @Nullable Throwable failure) {
    open.forEach(transaction -> transaction.callEnded(keys, failure));
  }

  /**
   * Returns the key to re-enter, if open transactions alone keep it. The call could not see what a
   * suspended transaction has written under that key.
   */
  @Nullable KeyInUse find(String key) {
    if (suspended.stream().anyMatch(each -> each.find(key) != null)) {
      return null;
    }
    return outermostWith(key).map(keeper -> keeper.find(key)).orElse(null);
  }

  /** Calls that could re-enter the same hold must get the same lender. */
  Optional<Lender> lenderOf(String key) {
    return outermostWith(key).or(() -> open.stream().findFirst()).map(TransactionKeys::lender);
  }

  private Optional<TransactionKeys> outermostWith(String key) {
    return open.stream().filter(each -> each.find(key) != null).findFirst();
  }
}
