package dev.distlock.demo.shop;

import dev.distlock.DistributedLock;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
class SalesReport {

  private final JdbcClient jdbc;
  private final String seller;

  SalesReport(JdbcClient jdbc, @Value("${spring.application.name}") String seller) {
    this.jdbc = jdbc;
    this.seller = seller;
  }

  /** Every seller's timer fires, and one runs the job. */
  @Scheduled(cron = "*/5 * * * * *")
  @DistributedLock(key = "'sales-report'", oncePerPeriod = true)
  public void write() {
    jdbc.sql(
            """
            insert into demo_report (made_at, made_by, orders)
            values (current_timestamp, ?, (select count(*) from demo_order))
            """)
        .param(seller)
        .update();
  }
}
