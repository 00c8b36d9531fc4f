package dev.distlock.demo.shop;

import java.util.UUID;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** Reads the stock, calls out, then writes: right only for one buyer of a product at a time. */
@Component
public class Checkout {

  record Stock(int units, long fence) {}

  private final JdbcClient jdbc;
  private final Payments payments;

  Checkout(JdbcClient jdbc, Payments payments) {
    this.jdbc = jdbc;
    this.payments = payments;
  }

  public Order sell(Purchase purchase, long token) {
    Stock stock = read(purchase.sku());
    if (stock.units() == 0) {
      throw new ResponseStatusException(HttpStatus.GONE, "Sold out");
    }
    payments.authorize();
    takeOne(purchase.sku(), stock, token);

    var order = new Order(UUID.randomUUID(), purchase.sku(), purchase.buyer());
    jdbc.sql("insert into demo_order (id, sku, buyer) values (:id, :sku, :buyer)")
        .paramSource(order)
        .update();
    return order;
  }

  private Stock read(String sku) {
    return jdbc.sql("select units, fence from demo_stock where sku = ?")
        .param(sku)
        .query(Stock.class)
        .optional()
        .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No such product"));
  }

  /**
   * The fenced update, for a holder that was paused past its lease. {@code fence <= :token} refuses
   * it once a successor has written; {@code fence = :seen} refuses the successor if the paused
   * holder's commit arrived after the successor's read.
   */
  private void takeOne(String sku, Stock seen, long token) {
    int rows =
        jdbc.sql(
                """
                update demo_stock set units = :units, fence = :token
                where sku = :sku and fence <= :token and fence = :seen
                """)
            .param("units", seen.units() - 1)
            .param("token", token)
            .param("sku", sku)
            .param("seen", seen.fence())
            .update();
    if (rows == 0) {
      throw new OptimisticLockingFailureException("Another lock holder has written the stock");
    }
  }
}
