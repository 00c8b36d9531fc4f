package dev.distlock.reads;

import dev.distlock.DistributedLockException;
import jakarta.persistence.EntityManager;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
class StockController {

  private final StockService stock;
  private final EntityManager entities;
  private final JdbcTemplate jdbc;

  StockController(StockService stock, EntityManager entities, JdbcTemplate jdbc) {
    this.stock = stock;
    this.entities = entities;
    this.jdbc = jdbc;
  }

  @PostMapping("/loaded-first/{sku}")
  public void loadedFirst(@PathVariable String sku) {
    entities.find(Stock.class, sku);
    stock.take(sku);
  }

  @PostMapping("/refreshed/{sku}")
  public void refreshed(@PathVariable String sku) {
    stock.refreshAndTake(entities.find(Stock.class, sku));
  }

  @PostMapping("/twice/{sku}")
  public void twice(@PathVariable String sku) {
    stock.take(sku);
    stock.take(sku);
  }

  @PostMapping("/loaded-in-transaction/{sku}")
  @Transactional
  public void loadedInTransaction(@PathVariable String sku) {
    entities.find(Stock.class, sku);
    stock.take(sku);
  }

  @PostMapping("/any-row-first/{sku}")
  @Transactional
  public void anyRowFirst(@PathVariable String sku) {
    jdbc.queryForList("select sku from stock limit 1");
    stock.takeByJdbc(sku);
  }

  @PostMapping("/any-row-first-read-committed/{sku}")
  @Transactional(isolation = Isolation.READ_COMMITTED)
  public void anyRowFirstReadCommitted(@PathVariable String sku) {
    jdbc.queryForList("select sku from stock limit 1");
    stock.takeByJdbc(sku);
  }

  @PostMapping("/untouched-transaction/{sku}")
  @Transactional
  public void untouchedTransaction(@PathVariable String sku) {
    stock.takeByJdbc(sku);
  }

  @ExceptionHandler(DistributedLockException.class)
  @ResponseStatus(HttpStatus.PRECONDITION_FAILED)
  public void refused() {}

  @ExceptionHandler(OptimisticLockingFailureException.class)
  @ResponseStatus(HttpStatus.CONFLICT)
  public void stale() {}
}
