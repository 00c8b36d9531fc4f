package dev.distlock.demo.launcher;

import dev.distlock.demo.seller.SaleEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Kills one seller of a rush while it holds the lock. */
final class HolderKiller {

  record Kill(String seller, long at) {}

  private final String sku;
  private final List<Seller> sellers;
  private final Timeline timeline;
  private boolean ordered;
  private int checkoutsToSpare;
  private @Nullable Kill kill;

  HolderKiller(String sku, List<Seller> sellers, Timeline timeline) {
    this.sku = sku;
    this.sellers = sellers;
    this.timeline = timeline;
  }

  /** Kills the first holder that follows this many more checkouts, if one does. */
  synchronized void killAfter(int checkouts) {
    if (sellers.size() < 2) {
      throw new DemoException("Nobody would be left to take over. Restart a seller first.");
    }
    if (ordered) {
      throw new DemoException("One kill to a rush. Wait for this one to end.");
    }
    ordered = true;
    checkoutsToSpare = checkouts;
    if (checkouts == 0) {
      stallOn(sku);
    }
  }

  synchronized void saw(Seller seller, SaleEvent event) {
    if (event.kind() == SaleEvent.Kind.STALLED) {
      stallOn("");
      kill = new Kill(seller.name(), timeline.now());
      seller.kill();
    } else if (event.kind() == SaleEvent.Kind.ENTERED && checkoutsToSpare > 0) {
      checkoutsToSpare--;
      if (checkoutsToSpare == 0) {
        stallOn(sku);
      }
    }
  }

  private void stallOn(String product) {
    sellers.forEach(seller -> seller.stallOn(product));
  }

  synchronized @Nullable Kill kill() {
    return kill;
  }
}
