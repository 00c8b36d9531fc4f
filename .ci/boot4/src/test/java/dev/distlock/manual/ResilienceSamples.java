package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.manual.RetryContract.Shipments;
import org.springframework.resilience.annotation.Retryable;

/** The recipe for retrying a busy lock with Spring 7. */
class ResilienceSamples {

  private final Shipments orders;

  ResilienceSamples(Shipments orders) {
    this.orders = orders;
  }

  @Retryable(includes = LockBusyException.class, maxRetries = 4, delay = 200)
  @DistributedLock(key = "'order:' + #orderId")
  public void ship(long orderId) {
    orders.ship(orderId);
  }
}
