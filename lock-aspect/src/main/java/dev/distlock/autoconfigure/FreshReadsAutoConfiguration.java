package dev.distlock.autoconfigure;

import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.reads.DataLibrary;
import dev.distlock.internal.reads.FreshReads;
import dev.distlock.internal.reads.JdbcLibrary;
import dev.distlock.internal.reads.MyBatisLibrary;
import dev.distlock.internal.reads.hibernate.HibernateLibrary;
import dev.distlock.internal.transaction.ThreadTransactions;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/**
 * Implements {@link dev.distlock.DistributedLock#freshReads} for the libraries that are present.
 * These beans need none of the application's, so a lock can be taken while its database starts.
 * Spring loads the return types of all these methods, so none may extend an optional type.
 */
@AutoConfiguration
@ConditionalOnClass(name = "org.springframework.jdbc.datasource.ConnectionHolder")
public final class FreshReadsAutoConfiguration {

  FreshReadsAutoConfiguration() {}

  @Bean
  ReadGuard distributedLockFreshReads(
      ObjectProvider<DataLibrary> libraries,
      ThreadTransactions transactions,
      ListableBeanFactory beans) {
    return new FreshReads(libraries.stream().toList(), transactions, beans);
  }

  @Bean
  DataLibrary distributedLockJdbcLibrary() {
    return new JdbcLibrary();
  }

  @Bean
  @ConditionalOnClass(
      name = {"org.hibernate.Session", "org.springframework.orm.jpa.EntityManagerHolder"})
  HibernateLibrary distributedLockHibernateLibrary(
      ConfigurableListableBeanFactory beans, DistributedLockProperties properties) {
    return new HibernateLibrary(beans, properties.freshReads());
  }

  @Bean
  @ConditionalOnClass(name = "org.mybatis.spring.SqlSessionHolder")
  DataLibrary distributedLockMyBatisLibrary() {
    return new MyBatisLibrary();
  }
}
