package dev.distlock.benchmark.contestant;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

/** The transaction that a peer wraps in its lock, with Boot's default pool. */
@ImportAutoConfiguration({
  AopAutoConfiguration.class,
  DataSourceAutoConfiguration.class,
  DataSourceTransactionManagerAutoConfiguration.class,
  JdbcTemplateAutoConfiguration.class,
  TransactionAutoConfiguration.class
})
class Database {
  private final JdbcTemplate jdbc;

  Database(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @Transactional
  public void update(int id, Runnable body) {
    Work.updateRow(jdbc, id, body);
  }
}
