package dev.distlock.transactions;

import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;

@EnableTransactionManagement
@Import({Database.class, Calls.class})
class Jpa {

  @Entity
  @Table(name = "counter")
  static class Counter {
    @Id String id;
    int amount;
  }

  @Bean
  LocalContainerEntityManagerFactoryBean entityManagerFactory(Database database) {
    var factory = new LocalContainerEntityManagerFactoryBean();
    factory.setDataSource(database);
    factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
    factory.setManagedTypes(PersistenceManagedTypes.of(Counter.class.getName()));
    return factory;
  }

  @Bean
  PlatformTransactionManager transactionManager(EntityManagerFactory factory) {
    return new JpaTransactionManager(factory);
  }

  /** Nothing is written until the commit flushes. */
  @Bean
  Counters counters(EntityManagerFactory factory) {
    EntityManager entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
    return id -> {
      Counter counter = entities.find(Counter.class, id);
      if (counter == null) {
        counter = new Counter();
        counter.id = id;
        entities.persist(counter);
      }
      counter.amount++;
    };
  }
}
