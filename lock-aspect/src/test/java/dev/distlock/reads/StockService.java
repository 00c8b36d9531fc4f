package dev.distlock.reads;

import dev.distlock.DistributedLock;
import jakarta.persistence.EntityManager;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

class StockService {

  private final EntityManager entities;
  private final JdbcTemplate jdbc;

  StockService(EntityManager entities, JdbcTemplate jdbc) {
    this.entities = entities;
    this.jdbc = jdbc;
  }

  @DistributedLock(key = "#sku", waitTime = "20s")
  @Transactional
  public void take(String sku) {
    entities.find(Stock.class, sku).units--;
  }

  @DistributedLock(key = "#stock.sku()", waitTime = "20s")
  @Transactional
  public void refreshAndTake(Stock stock) {
    entities.refresh(stock);
    stock.units--;
  }

  @DistributedLock(key = "#sku", waitTime = "20s")
  @Transactional
  public void takeByJdbc(String sku) {
    int units = jdbc.queryForObject("select units from stock where sku = ?", int.class, sku);
    jdbc.update("update stock set units = ? where sku = ?", units - 1, sku);
  }

  @DistributedLock(key = "#sku", waitTime = "20s")
  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void takeInNewTransaction(String sku) {
    entities.find(Stock.class, sku).units--;
  }

  @DistributedLock(key = "#key")
  public void locked(String key, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "#key")
  @Transactional
  public void lockedAndTransactional(String key, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "#key")
  @Transactional(transactionManager = "archive", propagation = Propagation.REQUIRES_NEW)
  public void lockedInTheArchive(String key, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "#key", freshReads = false)
  @Transactional
  public void withoutFreshReads(String key, Runnable body) {
    body.run();
  }
}
