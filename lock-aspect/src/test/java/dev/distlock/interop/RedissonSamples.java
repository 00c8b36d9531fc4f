package dev.distlock.interop;

import dev.distlock.DistributedLock;
import java.util.function.LongConsumer;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** The manual's code for the first of two deploys away from Redisson. */
class RedissonSamples {
  private final RedissonClient redisson;
  private final LongConsumer shipping;

  RedissonSamples(RedissonClient redisson, LongConsumer shipping) {
    this.redisson = redisson;
    this.shipping = shipping;
  }

  @DistributedLock(key = "'order:' + #id", waitTime = "1m")
  public void ship(long id) {
    RLock old = redisson.getLock("order:" + id);
    old.lock();
    try {
      shipOrder(id);
    } finally {
      old.unlock();
    }
  }

  private void shipOrder(long id) {
    shipping.accept(id);
  }
}
