package dev.distlock.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.transaction.support.TransactionSynchronizationManager.isCurrentTransactionReadOnly;

import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.DistributedLock;
import dev.distlock.async.LockedApp;
import dev.distlock.autoconfigure.FreshReadsAutoConfiguration;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import org.hibernate.annotations.TenantId;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Two tenants share a table, and read-only transactions go to a replica that lags for ever. */
class RoutedContextTest {

  private static final HikariDataSource PRIMARY = pool();
  private static final HikariDataSource REPLICA = pool();

  @RegisterExtension static final LockedApp APP = new LockedApp(Application.class);

  private final Calls calls = APP.bean(Calls.class);
  private final JdbcTemplate primary = new JdbcTemplate(PRIMARY);

  @Entity(name = "Account")
  static class Account {
    @Id String code;
    @TenantId String tenant;
    int amount;
  }

  static class Calls {
    @DistributedLock(key = "'account'")
    public void locked(Runnable body) {
      body.run();
    }

    @DistributedLock(key = "'account'")
    @Transactional(readOnly = true)
    public void lockedAndReadOnly() {}

    @Transactional(readOnly = true)
    public void readOnly(Runnable body) {
      body.run();
    }
  }

  @EnableTransactionManagement
  @Import({Calls.class, FreshReadsAutoConfiguration.class})
  static class Application {
    @Bean
    LocalContainerEntityManagerFactoryBean factory() {
      var router =
          new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
              return isCurrentTransactionReadOnly();
            }
          };
      router.setTargetDataSources(Map.of(false, PRIMARY, true, REPLICA));
      router.afterPropertiesSet();
      var factory = new LocalContainerEntityManagerFactoryBean();
      factory.setDataSource(new LazyConnectionDataSourceProxy(router));
      factory.setPackagesToScan(Account.class.getPackageName());
      factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
      factory.setJpaPropertyMap(
          Map.of(
              "hibernate.connection.handling_mode",
              "DELAYED_ACQUISITION_AND_RELEASE_AFTER_TRANSACTION",
              "hibernate.tenant_identifier_resolver",
              new SecondTenant()));
      return factory;
    }

    @Bean
    JpaTransactionManager transactionManager(EntityManagerFactory factory) {
      return new JpaTransactionManager(factory);
    }
  }

  static class SecondTenant implements CurrentTenantIdentifierResolver<String> {
    @Override
    public String resolveCurrentTenantIdentifier() {
      return "b";
    }

    @Override
    public boolean validateExistingCurrentSessions() {
      return false;
    }
  }

  private static HikariDataSource pool() {
    var pool = new HikariDataSource();
    pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
    return pool;
  }

  @BeforeEach
  void fill() {
    for (HikariDataSource pool : List.of(PRIMARY, REPLICA)) {
      new JdbcTemplate(pool)
          .execute(
              """
              drop table if exists Account;
              create table Account (code varchar(9), tenant varchar(9), amount int);
              insert into Account values ('cash', 'a', 900), ('cash', 'b', 1), ('cash', 'c', 900)
              """);
    }
    primary.update("update Account set amount = 2 where tenant = 'b'");
  }

  @Test
  void lockChangesNoEntity() {
    inView(
        account -> {
          primary.update("update Account set amount = amount + 1");
          calls.locked(() -> assertThat(account.amount).isEqualTo(2));
        });
  }

  @Test
  void readOnlyTransactionBringsNoOldValueFromTheReplica() {
    inView(
        account -> {
          calls.lockedAndReadOnly();
          calls.readOnly(() -> calls.locked(() -> {}));
          assertThat(account.amount).isEqualTo(2);
        });
  }

  @Test
  void lockObtainsNoConnection() {
    inView(
        account ->
            calls.locked(
                () -> assertThat(PRIMARY.getHikariPoolMXBean().getActiveConnections()).isZero()));
  }

  private static void inView(Consumer<Account> request) {
    EntityManagerFactory factory = APP.bean(EntityManagerFactory.class);
    try (EntityManager entities = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(entities));
      request.accept(entities.createQuery("from Account", Account.class).getSingleResult());
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }
  }
}
