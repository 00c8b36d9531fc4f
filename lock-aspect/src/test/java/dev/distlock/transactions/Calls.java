package dev.distlock.transactions;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** Runs any work under each combination of lock and transaction. */
class Calls {

  @DistributedLock(key = "#key")
  public void locked(String key, Work work) throws Exception {
    work.run();
  }

  @DistributedLock(key = "#key", waitTime = "60s")
  public void waiting(String key, Work work) throws Exception {
    work.run();
  }

  @DistributedLock(key = "#key", waitTime = "60s", untilTransactionEnds = false)
  public void optingOut(String key, Work work) throws Exception {
    work.run();
  }

  @DistributedLock(key = "#key", mode = LockMode.SHARED)
  public void shared(String key, Work work) throws Exception {
    work.run();
  }

  @Transactional
  @DistributedLock(key = "#key", waitTime = "60s")
  public void lockedTransaction(String key, Work work) throws Exception {
    work.run();
  }

  @Transactional
  public void transaction(Work work) throws Exception {
    work.run();
  }

  @Transactional(propagation = Propagation.REQUIRES_NEW)
  public void newTransaction(Work work) throws Exception {
    work.run();
  }
}
