package dev.distlock.demo.shop;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class ShopController {

  private final Sales sales;
  private final Accounts accounts;

  ShopController(Sales sales, Accounts accounts) {
    this.sales = sales;
    this.accounts = accounts;
  }

  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  Order buy(@RequestBody Purchase purchase) {
    return sales.buy(purchase);
  }

  @PostMapping("/orders/now")
  @ResponseStatus(HttpStatus.CREATED)
  Order buyNow(@RequestBody Purchase purchase) {
    return sales.buyNow(purchase);
  }

  @PostMapping("/transfers")
  Map<String, Long> transfer(@RequestBody Transfer transfer) {
    return accounts.transfer(transfer);
  }
}
