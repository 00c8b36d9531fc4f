package dev.distlock.demo.shop;

import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class ShopController {

  private final Sales sales;
  private final Accounts accounts;
  private final Products products;
  private final Inventory inventory;

  ShopController(Sales sales, Accounts accounts, Products products, Inventory inventory) {
    this.sales = sales;
    this.accounts = accounts;
    this.products = products;
    this.inventory = inventory;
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

  /** Not {@code findById} first: open-in-view would keep that entity for the locked method. */
  @PostMapping("/stock/{sku}/take")
  Map<String, Integer> take(@PathVariable String sku) {
    if (!products.existsById(sku)) {
      throw new ResponseStatusException(HttpStatus.NOT_FOUND, "No such product");
    }
    inventory.take(sku);
    return Map.of("units", products.findById(sku).orElseThrow().units());
  }

  @PostMapping("/transfers")
  Map<String, Long> transfer(@RequestBody Transfer transfer) {
    return accounts.transfer(transfer);
  }
}
