package dev.distlock.reads;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity
class Stock {
  @Id String sku;
  int units;
  String note;

  public String sku() {
    return sku;
  }
}
