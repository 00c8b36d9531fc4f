package dev.distlock.demo.shop;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Two ways to buy. They name the same key, so they exclude each other too. */
@Service
class Sales {

  private final Checkout checkout;
  private final DistributedLocks locks;

  Sales(Checkout checkout, DistributedLocks locks) {
    this.checkout = checkout;
    this.locks = locks;
  }

  /** Acquire, begin, commit, release: a buyer who waits in line holds no database connection. */
  @DistributedLock(key = "'stock:' + #purchase.sku", waitTime = "15s")
  @Transactional
  public Order buy(Purchase purchase) {
    return checkout.sell(purchase, locks.current().fencingToken());
  }

  /** Throws {@code LockBusyException} at once if someone else is buying this product. */
  @DistributedLock(key = "'stock:' + #purchase.sku")
  @Transactional
  public Order buyNow(Purchase purchase) {
    return checkout.sell(purchase, locks.current().fencingToken());
  }
}
