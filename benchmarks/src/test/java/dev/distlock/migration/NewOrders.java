package dev.distlock.migration;

import com.baomidou.lock.annotation.Lock4j;
import dev.distlock.DistributedLock;
import dev.distlock.WhenBusy;

/** The code that the manual migrates to. */
public class NewOrders {

  @DistributedLock(key = "'order:' + #id")
  public void plain(String tenant, long id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'order#' + #id")
  public void oneKey(String tenant, long id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'order#' + #tenant + '.' + #id")
  public void twoKeys(String tenant, long id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'order#'")
  public void noKeys(String tenant, long id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'dev.distlock.migration.OldNode$Ordersship#' + #id")
  public void noName(String tenant, long id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'report'", whenBusy = WhenBusy.SKIP)
  public void report(String tenant, long id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = "'nightly'", whenBusy = WhenBusy.SKIP, minHoldTime = "1m")
  public void nightly(String tenant, long id, Runnable body) {
    body.run();
  }

  @Lock4j(name = "order", keys = "#id")
  @DistributedLock(key = "'order:' + #id")
  public void withBothAnnotations(String tenant, long id, Runnable body) {
    body.run();
  }
}
