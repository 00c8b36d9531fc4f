package com.example;

import static com.example.Checks.await;
import static com.example.Checks.check;
import static com.example.Checks.fails;

import com.example.Shop.Order;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.store.LockStore;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** What must work with or without the optional libraries. */
@Component
class LockChecks implements Checks {

  @Override
  public void run(ApplicationContext node, ApplicationContext other) throws Exception {
    excludes(node, other);
    grants(node, other);
    coversTransactions(node);
  }

  private static void excludes(ApplicationContext node, ApplicationContext other) {
    Order order = new Order("a");
    Shop rival = other.getBean(Shop.class);
    Runnable whileHeld =
        () -> {
          check(
              "a held key is busy on the other node",
              fails(LockBusyException.class, () -> rival.failFast(order, () -> {})));
          check("the fallback answers a busy call", rival.offer(order).equals("busy"));
        };
    node.getBean(Shop.class).failFast(order, whileHeld);
    check("the key is free after the call", rival.offer(order).equals("available"));
  }

  /** A subscribed waiter asks again only every 250 ms or so: a quicker entry was announced. */
  private static void grants(ApplicationContext node, ApplicationContext other) throws Exception {
    LockStore store = other.getBean(LockRuntime.class).store();
    long quickest = Long.MAX_VALUE;
    for (int i = 0; i < 10; i++) {
      LockHandle held = node.getBean(DistributedLocks.class).acquire("stock:b", Duration.ZERO);
      var entered =
          CompletableFuture.supplyAsync(() -> other.getBean(Shop.class).enteredAt(new Order("b")));
      await(
          "the waiter joins the line",
          () -> store.inspect("stock:b").join().orElseThrow().lineLength() == 1);
      await("the waiting node subscribes", store::announcesGrants);
      long releasedAt = System.nanoTime();
      held.close();
      quickest = Math.min(quickest, entered.get() - releasedAt);
    }
    check("a waiter enters only after the release", quickest > 0);
    check("a waiter is granted the key by pub/sub", quickest < Duration.ofMillis(100).toNanos());
  }

  private static void coversTransactions(ApplicationContext node) {
    Shop shop = node.getBean(Shop.class);
    StringRedisTemplate redis = node.getBean(StringRedisTemplate.class);
    node.getBean(TransactionTemplate.class)
        .executeWithoutResult(
            transaction -> {
              shop.sell(new Order("kept"), () -> {});
              check("the caller's transaction keeps the lock", redis.hasKey("lock:stock:kept"));
            });
    check("the commit frees the lock", !redis.hasKey("lock:stock:kept"));
    check(
        "a lock lost before the commit fails the call",
        fails(
            LockLostException.class,
            () -> shop.sell(new Order("lost"), () -> redis.delete("lock:stock:lost"))));
    var sold = node.getBean(JdbcTemplate.class).queryForList("select sku from sale", String.class);
    check("only the sale that kept its lock is committed", sold.toString().equals("[kept]"));
  }
}
