package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.manual.RetryContract.Shipments;
import org.springframework.context.annotation.Configuration;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;

/** The recipe for retrying a busy lock with Spring Retry. */
class SpringRetrySamples {

  @Configuration
  @EnableRetry(order = 1000)
  static class RetryOutsideLocks {}

  private final Shipments orders;

  SpringRetrySamples(Shipments orders) {
    this.orders = orders;
  }

  @Retryable(retryFor = LockBusyException.class, maxAttempts = 5, backoff = @Backoff(200))
  @DistributedLock(key = "'order:' + #orderId")
  public void ship(long orderId) {
    orders.ship(orderId);
  }
}
