package dev.distlock.demo.shop;

import org.springframework.stereotype.Component;

/** Stands in for a payment provider that takes a tenth of a second to answer. */
@Component
class Payments {

  void authorize() {
    try {
      Thread.sleep(100);
    } catch (InterruptedException e) {
      // Losing the lock interrupts its holder. The caller then gets a LockLostException.
      Thread.currentThread().interrupt();
      throw new IllegalStateException("The payment was interrupted", e);
    }
  }
}
