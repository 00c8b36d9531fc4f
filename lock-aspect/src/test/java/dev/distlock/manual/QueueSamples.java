package dev.distlock.manual;

import dev.distlock.DistributedLock;
import dev.distlock.LockLostException;
import java.util.function.Consumer;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.jms.annotation.JmsListener;

class QueueSamples {

  private final Shipping shipping;

  QueueSamples(Shipping shipping) {
    this.shipping = shipping;
  }

  @JmsListener(destination = "orders") // or @RabbitListener(queues = "orders")
  public void onOrder(String orderId) {
    try {
      shipping.ship(orderId);
    } catch (LockLostException lost) {
      if (!lost.bodyFinished()) {
        throw lost;
      }
    }
  }

  static class Shipping {
    private final Consumer<String> warehouse;

    Shipping(Consumer<String> warehouse) {
      this.warehouse = warehouse;
    }

    @DistributedLock(key = "'order:' + #orderId", waitTime = "1m", interruptOnLoss = false)
    public void ship(String orderId) {
      warehouse.accept(orderId);
    }
  }

  static class OnRabbit extends QueueSamples {
    OnRabbit(Shipping shipping) {
      super(shipping);
    }

    @RabbitListener(queues = "orders")
    @Override
    public void onOrder(String orderId) {
      super.onOrder(orderId);
    }
  }
}
