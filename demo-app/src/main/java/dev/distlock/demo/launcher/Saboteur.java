package dev.distlock.demo.launcher;

import dev.distlock.demo.seller.SaleEvent;
import dev.distlock.demo.seller.Stall;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Causes the one fault of a rush, at a moment when a checkout holds the lock. */
final class Saboteur {

  enum Fault {
    KILL_HOLDER,
    RESTART_REDIS
  }

  /** Who held the lock when the fault came. */
  record Strike(String seller, String buyer, long at) {}

  /** There is no strike until a checkout has been caught, and none if the rush ends first. */
  record View(Fault kind, @Nullable Strike strike, RedisRestart.View redis) {}

  private final String sku;
  private final List<Seller> sellers;
  private final Timeline timeline;
  private final RedisRestart restart;
  private @Nullable Fault fault;
  private @Nullable Strike strike;
  private CompletableFuture<?> over = CompletableFuture.completedFuture(null);

  Saboteur(String sku, List<Seller> sellers, Timeline timeline, RedisRestart restart) {
    this.sku = sku;
    this.sellers = sellers;
    this.timeline = timeline;
    this.restart = restart;
  }

  /** Aims the fault at the first checkout that begins with this many orders made. */
  synchronized void order(Fault wanted, int afterOrders) {
    fault = wanted;
    stall(new Stall.Rule(sku, afterOrders));
  }

  synchronized void saw(Seller holder, SaleEvent event) {
    if (event.kind() != SaleEvent.Kind.STALLED || fault == null || strike != null) {
      return;
    }
    strike = new Strike(holder.name(), event.buyer(), timeline.now());
    Runnable resume = () -> stall(Stall.Rule.NONE);
    Runnable harm =
        fault == Fault.KILL_HOLDER ? holder::kill : () -> restart.run("stock:" + sku, resume);
    over = CompletableFuture.runAsync(harm, Threads.EACH_ITS_OWN);
    over = over.whenComplete((done, failure) -> resume.run());
  }

  private void stall(Stall.Rule rule) {
    sellers.forEach(seller -> seller.stall(rule));
  }

  /** Completes when the fault, if one has struck, has run its course. */
  synchronized CompletableFuture<?> over() {
    return over;
  }

  /** Returns null if no fault was ordered. */
  synchronized @Nullable View view() {
    return fault == null ? null : new View(fault, strike, restart.view());
  }
}
