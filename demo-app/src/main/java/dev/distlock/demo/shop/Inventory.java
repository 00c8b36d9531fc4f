package dev.distlock.demo.shop;

import dev.distlock.DistributedLock;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** The stock through JPA. It names the same key as {@link Sales}, so the two exclude each other. */
@Service
class Inventory {

  private final Products products;

  Inventory(Products products) {
    this.products = products;
  }

  /** Takes the id, and loads the product under the lock: one loaded earlier could be stale. */
  @DistributedLock(key = "'stock:' + #sku", waitTime = "15s")
  @Transactional
  public void take(String sku) {
    Product product = products.findById(sku).orElseThrow();
    product.takeOne();
  }
}
