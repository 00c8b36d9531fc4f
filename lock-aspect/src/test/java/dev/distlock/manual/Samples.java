package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockMode;
import dev.distlock.LockOptions;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

/** The code that the manual shows. */
class Samples {

  interface Orders {
    void ship(long orderId);

    void settle();

    String export(String tenant);

    String price(String sku);

    void reprice(String sku);

    CompletableFuture<String> charge(long orderId);

    Mono<String> refund(long orderId, long fencingToken);
  }

  interface Product {
    void takeOne();
  }

  record Inventory(CrudRepository<Product, String> products) {
    @DistributedLock(key = "'stock:' + #sku", waitTime = "15s")
    @Transactional
    public void take(String sku) {
      Product product = products.findById(sku).orElseThrow();
      product.takeOne();
    }
  }

  private final Orders orders;
  private final JdbcTemplate jdbc;
  private final DistributedLocks locks;

  Samples(Orders orders, JdbcTemplate jdbc, DistributedLocks locks) {
    this.orders = orders;
    this.jdbc = jdbc;
    this.locks = locks;
  }

  @DistributedLock(key = "'order:' + #orderId", waitTime = "2s")
  public void ship(long orderId) {
    orders.ship(orderId);
  }

  @DistributedLock(key = "'stock:' + #sku", waitTime = "2s")
  public void restock(String sku, int units) {
    long token = locks.current().fencingToken();
    String sql = "update stock set units = ?, fence = ? where sku = ? and fence <= ?";
    if (jdbc.update(sql, units, token, sku, token) == 0) {
      throw new OptimisticLockingFailureException("A later holder has written");
    }
  }

  @DistributedLock(key = "{'account:' + #from, 'account:' + #to}", waitTime = "1s")
  @Transactional
  public void transfer(long from, long to, long cents) {
    jdbc.update("update account set cents = cents - ? where id = ?", cents, from);
    jdbc.update("update account set cents = cents + ? where id = ?", cents, to);
  }

  @DistributedLock(key = "#ids.!['order:' + #this]", condition = "!#ids.isEmpty()")
  public void shipAll(List<Long> ids) {
    ids.forEach(orders::ship);
  }

  @DistributedLock(key = "'order:' + #orderId")
  public CompletableFuture<String> charge(long orderId) {
    return orders.charge(orderId);
  }

  @DistributedLock(key = "'order:' + #orderId", waitTime = "2s")
  public Mono<String> refund(long orderId) {
    return Mono.deferContextual(
        context -> orders.refund(orderId, context.get(LockHandle.class).fencingToken()));
  }

  @Scheduled(cron = "0 * * * * *")
  @DistributedLock(key = "'settlement'", oncePerPeriod = true)
  public void settle() {
    orders.settle();
  }

  @DistributedLock(key = "'settlement'", waitTime = "1m")
  public void settleNow() {
    orders.settle();
  }

  public boolean isSyncRunning() {
    return locks.inspect("sync").filter(status -> !status.holders().isEmpty()).isPresent();
  }

  @Scheduled(fixedDelayString = "PT1M")
  @DistributedLock(key = "'sweep'", oncePerPeriod = true, maxHoldTime = "10m")
  public void sweep() {
    orders.settle();
  }

  @DistributedLock(key = "'tenant:' + #tenant", mode = LockMode.SHARED, waitTime = "5s")
  @DistributedLock(key = "'order:' + #orderId")
  public void shipFor(String tenant, long orderId) {
    orders.ship(orderId);
  }

  @DistributedLock(
      key = "'submit:' + #orderId",
      minHoldTime = "5s",
      minHoldOnFailure = false,
      fallback = "repeated")
  public String submit(long orderId) {
    orders.ship(orderId);
    return "accepted";
  }

  public String repeated(long orderId, LockBusyException busy) {
    return "already submitted";
  }

  @DistributedLock(key = "'price:' + #sku", mode = LockMode.SHARED, waitTime = "1s")
  public String price(String sku) {
    return orders.price(sku);
  }

  @DistributedLock(key = "'price:' + #sku", waitTime = "5s")
  public void reprice(String sku) {
    orders.reprice(sku);
  }

  @DistributedLock(key = "'export:' + #tenant", mode = LockMode.SHARED, permits = "3")
  public String export(String tenant) {
    return orders.export(tenant);
  }

  public void shipUnderALock(long orderId) {
    Lock lock = locks.asLock("order:" + orderId);
    lock.lock();
    try {
      orders.ship(orderId);
    } finally {
      lock.unlock();
    }
  }

  @SuppressWarnings("try")
  public void shipInABlock(long orderId) {
    LockOptions options = LockOptions.defaults().withWaitTime(Duration.ofSeconds(2));
    try (LockHandle lock = locks.acquire(List.of("order:" + orderId), options)) {
      orders.ship(orderId);
    }
  }
}
