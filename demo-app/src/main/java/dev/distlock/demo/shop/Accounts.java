package dev.distlock.demo.shop;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import java.util.Map;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

@Service
class Accounts {

  record Account(String id, long balance, long fence) {}

  private final JdbcClient jdbc;
  private final DistributedLocks locks;

  Accounts(JdbcClient jdbc, DistributedLocks locks) {
    this.jdbc = jdbc;
    this.locks = locks;
  }

  /** Takes both keys or neither, so opposite transfers cannot deadlock. Returns the balances. */
  @DistributedLock(
      key = "{'account:' + #transfer.from, 'account:' + #transfer.to}",
      waitTime = "5s")
  @Transactional
  public Map<String, Long> transfer(Transfer transfer) {
    Account from = read(transfer.from());
    Account to = read(transfer.to());
    if (from.balance() < transfer.amount()) {
      throw new ResponseStatusException(HttpStatus.UNPROCESSABLE_ENTITY, "Not enough money");
    }
    return Map.of(from.id(), add(from, -transfer.amount()), to.id(), add(to, transfer.amount()));
  }

  private Account read(String id) {
    return jdbc.sql("select id, balance, fence from demo_account where id = ?")
        .param(id)
        .query(Account.class)
        .optional()
        .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No such account"));
  }

  /** Fenced as in {@link Checkout}. Each key has a token of its own. */
  private long add(Account seen, long amount) {
    long balance = Math.addExact(seen.balance(), amount);
    int rows =
        jdbc.sql(
                """
                update demo_account set balance = :balance, fence = :token
                where id = :id and fence <= :token and fence = :seen
                """)
            .param("balance", balance)
            .param("token", locks.current().fencingToken("account:" + seen.id()))
            .param("id", seen.id())
            .param("seen", seen.fence())
            .update();
    if (rows == 0) {
      throw new OptimisticLockingFailureException("Another lock holder has written the account");
    }
    return balance;
  }
}
