package dev.distlock.demo.shop;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A row of the stock, as JPA sees it. */
@Entity
@Table(name = "demo_stock")
class Product {

  @Id private String sku = "";
  private int units;

  int units() {
    return units;
  }

  void takeOne() {
    if (units == 0) {
      throw new ResponseStatusException(HttpStatus.GONE, "Sold out");
    }
    units--;
  }
}
