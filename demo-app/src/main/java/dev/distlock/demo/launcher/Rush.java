package dev.distlock.demo.launcher;

import dev.distlock.demo.launcher.Timeline.Result;
import dev.distlock.demo.seller.SaleEvent;
import dev.distlock.demo.shop.Purchase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A crowd of buyers for a new product, sent to the sellers down a few lanes each. */
final class Rush {

  private static final int LANES = 4;

  record View(
      boolean running,
      List<String> sellers,
      int lanes,
      List<Timeline.Visit> visits,
      HolderKiller.@Nullable Kill kill,
      long now,
      Outcome outcome) {}

  private final Plan plan;
  private final List<Seller> sellers;
  private final Database database;
  private final String sku;
  private final Timeline timeline = new Timeline();
  private final HolderKiller killer;
  private final Semaphore buyersOutside;
  private final AtomicInteger requests = new AtomicInteger();
  private volatile boolean running = true;

  Rush(Plan plan, List<Seller> sellers, Database database) {
    this.plan = plan;
    this.sellers = sellers;
    this.database = database;
    sku = database.addProduct(plan.units());
    killer = new HolderKiller(sku, sellers, timeline);
    buyersOutside = new Semaphore(plan.buyers());
  }

  CompletableFuture<Outcome> start() {
    sellers.forEach(seller -> seller.onSale(event -> saw(seller, event)));
    List<CompletableFuture<?>> lanes = new ArrayList<>();
    for (int number = 0; number < LANES; number++) {
      int lane = number;
      for (Seller seller : sellers) {
        lanes.add(CompletableFuture.runAsync(() -> sendBuyers(seller, lane), Threads.EACH_ITS_OWN));
      }
    }
    return CompletableFuture.allOf(lanes.toArray(CompletableFuture<?>[]::new))
        .whenComplete((done, failure) -> running = false)
        .thenApply(done -> outcome());
  }

  private void saw(Seller seller, SaleEvent event) {
    timeline.saw(event);
    killer.saw(seller, event);
  }

  private void sendBuyers(Seller seller, int lane) {
    while (buyersOutside.tryAcquire()) {
      String buyer = sku + "/" + requests.incrementAndGet();
      timeline.asked(buyer, seller.name(), lane);
      try {
        int status = seller.buy(new Purchase(sku, buyer), plan.locked());
        timeline.answered(buyer, resultOf(status));
      } catch (IOException | InterruptedException e) {
        // This lane is closed. Its buyer goes back outside, to try another seller.
        timeline.answered(buyer, Result.CUT_OFF);
        buyersOutside.release();
        return;
      }
    }
  }

  private static Result resultOf(int status) {
    return switch (status) {
      case 201 -> Result.SOLD;
      case 410 -> Result.SOLD_OUT;
      default -> Result.FAILED;
    };
  }

  boolean isRunning() {
    return running;
  }

  HolderKiller killer() {
    return killer;
  }

  private Outcome outcome() {
    return new Outcome(plan, database.orders(sku), database.unitsLeft(sku), timeline.mostAtOnce());
  }

  View view() {
    // "running" is read first, so that a view that says the rush is over has its final figures.
    return new View(
        running,
        sellers.stream().map(Seller::name).toList(),
        LANES,
        timeline.visits(),
        killer.kill(),
        timeline.now(),
        outcome());
  }
}
