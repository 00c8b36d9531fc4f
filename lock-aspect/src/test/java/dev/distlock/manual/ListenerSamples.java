package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import java.util.function.Consumer;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

class ListenerSamples {

  private final Consumer<String> shipping;

  ListenerSamples(Consumer<String> shipping) {
    this.shipping = shipping;
  }

  @KafkaListener(topics = "orders", groupId = "shipping")
  @DistributedLock(key = "'order:' + #orderId", waitTime = "500ms", interruptOnLoss = false)
  public void onOrder(String orderId) {
    shipping.accept(orderId);
  }

  static class Errors {
    @Bean
    DefaultErrorHandler lockAwareErrorHandler() {
      DefaultErrorHandler handler = new DefaultErrorHandler();
      handler.setBackOffFunction(
          (record, failure) -> {
            if (failure instanceof LockLostException lost && lost.bodyFinished()) {
              return new FixedBackOff(0, 0); // done already
            }
            boolean lockFailed =
                failure instanceof LockBusyException
                    || failure instanceof LockUnavailableException
                    || failure instanceof LockLostException;
            return lockFailed ? new FixedBackOff(1000, FixedBackOff.UNLIMITED_ATTEMPTS) : null;
          });
      return handler;
    }
  }
}
