package dev.distlock.demo.seller;

import dev.distlock.demo.seller.SaleEvent.Kind;
import dev.distlock.demo.shop.Purchase;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/**
 * Stops a checkout with the lock in hand. A fault that was aimed at a running checkout could arrive
 * after the lock has moved on.
 */
@RestController
public class Stall {

  public static final String PATH = "/stall";

  /** Checkouts of this product stop once it has this many orders, until the rule is replaced. */
  public record Rule(String sku, int orders) {
    public static final Rule NONE = new Rule("", 0);
  }

  private final JdbcClient jdbc;
  private Rule rule = Rule.NONE;

  Stall(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  @PostMapping(PATH)
  synchronized void set(@RequestBody Rule next) {
    rule = next;
    notifyAll();
  }

  synchronized void apply(Purchase purchase) throws InterruptedException {
    Rule met = rule;
    if (purchase.sku().equals(met.sku()) && orders(met.sku()) >= met.orders()) {
      SaleEvent.print(Kind.STALLED, purchase.buyer());
      while (rule.equals(met)) {
        wait();
      }
    }
  }

  private int orders(String sku) {
    var query = jdbc.sql("select count(*) from demo_order where sku = ?").param(sku);
    return query.query(Integer.class).single();
  }
}
