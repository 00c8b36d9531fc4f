package dev.distlock.demo.seller;

import dev.distlock.demo.shop.Checkout;
import dev.distlock.demo.shop.Order;
import dev.distlock.demo.shop.Purchase;
import org.springframework.http.HttpStatus;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The bug on show: the shop's own checkout, in a transaction, with no lock and so no token. */
@RestController
class UnlockedSales {

  private final Checkout checkout;

  UnlockedSales(Checkout checkout) {
    this.checkout = checkout;
  }

  @PostMapping("/unlocked/orders")
  @ResponseStatus(HttpStatus.CREATED)
  @Transactional
  public Order buy(@RequestBody Purchase purchase) {
    return checkout.sell(purchase, 0);
  }
}
