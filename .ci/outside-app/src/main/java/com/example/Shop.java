package com.example;

import dev.distlock.DistributedLock;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Shop {

  public record Order(String sku) {}

  private final JdbcTemplate jdbc;

  Shop(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @DistributedLock(key = "'stock:' + #order.sku")
  public void failFast(Order order, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'stock:' + #order.sku", fallback = "soldOut")
  public String offer(Order order) {
    return "available";
  }

  String soldOut(Order order) {
    return "busy";
  }

  @DistributedLock(key = "'stock:' + #order.sku", waitTime = "30s")
  public long enteredAt(Order order) {
    return System.nanoTime();
  }

  @Transactional
  @DistributedLock(key = "'stock:' + #order.sku")
  public void sell(Order order, Runnable beforeCommit) {
    jdbc.update("insert into sale values (?)", order.sku());
    beforeCommit.run();
  }
}
