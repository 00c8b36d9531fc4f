package dev.distlock.transactions;

import dev.distlock.DistributedLock;
import io.r2dbc.spi.ConnectionFactories;
import java.util.UUID;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** Counters in an H2 of its own, and a transaction manager that a test can hold up. */
@SuppressWarnings("serial")
final class R2dbc extends R2dbcTransactionManager {

  @EnableTransactionManagement
  static class Calls {
    @Transactional
    @DistributedLock(key = "#key", waitTime = "30s")
    public <T> Mono<T> lockedTransaction(String key, Mono<T> work) {
      return work;
    }

    @Transactional
    public <T> Mono<T> transaction(Mono<T> work) {
      return work;
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public <T> Mono<T> newTransaction(Mono<T> work) {
      return work;
    }
  }

  private final DatabaseClient client;
  private volatile Mono<Void> beforeEachCommit = Mono.empty();
  private volatile Mono<?> beforeEachRollback = Mono.empty();

  R2dbc() {
    super(ConnectionFactories.get("r2dbc:h2:mem:///" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1"));
    client = DatabaseClient.create(obtainConnectionFactory());
    client.sql("create table counter (id varchar(64) primary key, amount int)").then().block();
  }

  void beforeEachRollback(Mono<?> step) {
    beforeEachRollback = step;
  }

  void beforeEachCommit(Mono<Void> step) {
    beforeEachCommit = step;
  }

  Mono<Integer> read(String id) {
    return client
        .sql("select amount from counter where id = :id")
        .bind("id", id)
        .mapValue(Integer.class)
        .one()
        .defaultIfEmpty(0);
  }

  Mono<Integer> increment(String id) {
    return read(id)
        .map(amount -> amount + 1)
        .delayUntil(
            amount ->
                client
                    .sql("merge into counter values (:id, :amount)")
                    .bind("id", id)
                    .bind("amount", amount)
                    .then());
  }

  @Override
  protected Mono<Void> doRollback(
      TransactionSynchronizationManager transaction, GenericReactiveTransaction status) {
    return beforeEachRollback.then(Mono.defer(() -> super.doRollback(transaction, status)));
  }

  @Override
  protected Mono<Void> doCommit(
      TransactionSynchronizationManager transaction, GenericReactiveTransaction status) {
    return beforeEachCommit.then(Mono.defer(() -> super.doCommit(transaction, status)));
  }
}
