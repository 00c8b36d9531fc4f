package dev.distlock.demo.seller;

import dev.distlock.demo.seller.SaleEvent.Kind;
import dev.distlock.demo.shop.Purchase;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Reports who is inside the checkout, without asking the lock: the timeline is its witness. */
@Aspect
class SaleProbe {

  private final Stall stall;

  SaleProbe(Stall stall) {
    this.stall = stall;
  }

  @Before("execution(* dev.distlock.demo.shop.Checkout.sell(..)) && args(purchase, ..)")
  void entered(Purchase purchase) throws InterruptedException {
    SaleEvent.print(Kind.ENTERED, purchase.buyer());
    TransactionSynchronizationManager.registerSynchronization(
        new TransactionSynchronization() {
          @Override
          public void afterCompletion(int status) {
            SaleEvent.print(Kind.LEFT, purchase.buyer());
          }
        });
    stall.apply(purchase);
  }
}
