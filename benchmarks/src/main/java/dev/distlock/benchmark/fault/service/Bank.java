package dev.distlock.benchmark.fault.service;

import dev.distlock.benchmark.contestant.Locker;
import dev.distlock.benchmark.contestant.Lockers;
import dev.distlock.benchmark.contestant.Style;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.time.Duration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.domain.EntityScan;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Deposits under a lock. Each adds 1 to a balance and a receipt, in one transaction. */
@EntityScan
@ImportAutoConfiguration({
  DataSourceAutoConfiguration.class,
  HibernateJpaAutoConfiguration.class,
  TransactionAutoConfiguration.class
})
class Bank {
  private static final Duration CALLERS_OWN_WORK = Duration.ofSeconds(1);

  private final Locker locker;
  private final TransactionTemplate transaction;
  private final EntityManagerFactory factory;
  private final EntityManager entities;

  Bank(Lockers lockers, TransactionTemplate transaction, EntityManagerFactory factory) {
    this.locker = lockers.locker(Style.BRIEF_WAIT);
    this.transaction = transaction;
    this.factory = factory;
    this.entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
  }

  /** The work runs between the read of the balance and its write. */
  void deposit(Request request, int id, Runnable work) {
    Runnable deposit =
        () -> locked(id, () -> transaction.executeWithoutResult(unused -> addOne(id, work)));
    switch (request) {
      case PLAIN -> deposit.run();
      case IN_TRANSACTION ->
          transaction.executeWithoutResult(
              unused -> {
                deposit.run();
                sleep(CALLERS_OWN_WORK);
              });
      case AFTER_READING ->
          openInView(
              () -> {
                entities.find(Account.class, id);
                deposit.run();
              });
    }
  }

  void locked(int id, Runnable body) {
    try {
      locker.call(id, body);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static void sleep(Duration time) {
    try {
      Thread.sleep(time.toMillis());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  private void addOne(int id, Runnable work) {
    Account account = entities.find(Account.class, id);
    work.run();
    entities
        .createNativeQuery("insert into receipt values (?)")
        .setParameter(1, id)
        .executeUpdate();
    account.balance++;
  }

  /** What Spring's interceptor does around a web request. */
  private void openInView(Runnable request) {
    try (EntityManager view = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
      request.run();
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }
  }
}
