package dev.distlock.demo.shop;

/** A request for one unit of a product. */
public record Purchase(String sku, String buyer) {

  public Purchase {
    Names.check("sku", sku);
    Names.check("buyer", buyer);
  }
}
