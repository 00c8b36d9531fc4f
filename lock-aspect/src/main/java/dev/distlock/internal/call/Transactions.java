package dev.distlock.internal.call;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The transactions around a call, outermost first.
 *
 * @param open those that the call can write to, each of which keeps its keys
 * @param suspended those that {@code REQUIRES_NEW} or the like has set aside
 */
public record Transactions(List<TransactionHolds> open, List<TransactionHolds> suspended) {

  public static final Transactions NONE = new Transactions(List.of(), List.of());

  /**
   * Returns the hold to re-enter, if open transactions alone keep the key. The call could not see
   * what a suspended transaction has written under that key.
   */
  @Nullable ReentrantHold find(String key) {
    TransactionHolds keeper = outermostWith(key);
    return keeper == null || suspended.stream().anyMatch(each -> each.latest.containsKey(key))
        ? null
        : keeper.latest.get(key);
  }

  /** Calls that could re-enter the same hold must get the same lender. */
  @Nullable Lender lenderOf(String key) {
    TransactionHolds keeper = outermostWith(key);
    return keeper != null ? keeper.lender : open.isEmpty() ? null : open.get(0).lender;
  }

  private @Nullable TransactionHolds outermostWith(String key) {
    return open.stream().filter(each -> each.latest.containsKey(key)).findFirst().orElse(null);
  }
}
