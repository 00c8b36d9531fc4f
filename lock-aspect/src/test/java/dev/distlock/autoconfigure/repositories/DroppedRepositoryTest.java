package dev.distlock.autoconfigure.repositories;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.annotation.Id;
import org.springframework.data.jdbc.repository.config.AbstractJdbcConfiguration;
import org.springframework.data.jdbc.repository.config.EnableJdbcRepositories;
import org.springframework.data.relational.core.mapping.Table;
import org.springframework.data.repository.CrudRepository;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** A Spring Data JDBC application, to which this library adds Spring Data Redis. */
@ExtendWith(OutputCaptureExtension.class)
class DroppedRepositoryTest {

  private static final String BLAME = "brings in Spring Data Redis";
  private static final String JPA = "spring-data-jpa";

  public record Stock(@Id Long id) {}

  public interface Stocks extends CrudRepository<Stock, Long> {}

  @Table
  public record StockItem(@Id Long id) {}

  public interface StockItems extends CrudRepository<StockItem, Long> {}

  record NeedsStocks(Stocks stocks) {}

  record NeedsStockItems(StockItems items) {}

  record NeedsSomethingElse(Runnable task) {}

  @Configuration
  @EnableJdbcRepositories(considerNestedRepositories = true)
  static class Jdbc extends AbstractJdbcConfiguration {
    @Bean
    EmbeddedDatabase database() {
      EmbeddedDatabase database =
          new EmbeddedDatabaseBuilder()
              .setType(EmbeddedDatabaseType.H2)
              .generateUniqueName(true)
              .build();
      new JdbcTemplate(database).execute("create table stock_item (id bigint)");
      return database;
    }

    @Bean
    NamedParameterJdbcTemplate template(EmbeddedDatabase database) {
      return new NamedParameterJdbcTemplate(database);
    }

    @Bean
    DataSourceTransactionManager transactionManager(EmbeddedDatabase database) {
      return new DataSourceTransactionManager(database);
    }
  }

  @Test
  void failureNamesTheCauseAndTheFix(CapturedOutput output) {
    start(List.of(JPA, "spring-data-redis", "spring-data-keyvalue"), Jdbc.class, NeedsStocks.class)
        .close();

    assertFails(List.of(JPA), Jdbc.class, NeedsStocks.class);
    assertThat(output)
        .containsSubsequence(
            "Description:", Stocks.class.getName(), BLAME, "Action:", "Put @Table", "on Stock,");
  }

  @Test
  void fixWorksAndKeepsTheTablesName() {
    try (var context = start(List.of(JPA), Jdbc.class, NeedsStockItems.class)) {
      assertThat(context.getBean(StockItems.class).count()).isZero();
    }
  }

  @Test
  void beanThatIsMissingForAnotherReasonIsLeftToBoot(CapturedOutput output) {
    assertFails(List.of(JPA), NeedsStockItems.class);
    assertFails(List.of(JPA), NeedsSomethingElse.class);
    assertThat(output).contains("required a bean of type").doesNotContain(BLAME);
  }

  @Test
  void applicationWithTwoStoresOfItsOwnIsLeftToBoot(CapturedOutput output) {
    assertFails(List.of(), Jdbc.class, NeedsStocks.class);
    assertThat(output).contains("required a bean of type").doesNotContain(BLAME);
  }

  private static void assertFails(List<String> absentJars, Class<?>... beans) {
    assertThatThrownBy(() -> start(absentJars, beans))
        .hasRootCauseInstanceOf(NoSuchBeanDefinitionException.class);
  }

  /** Spring Data knows a module by a resource in its jar, so only resources are hidden. */
  private static ConfigurableApplicationContext start(List<String> absentJars, Class<?>... beans) {
    ClassLoader original = Thread.currentThread().getContextClassLoader();
    Thread.currentThread()
        .setContextClassLoader(
            new ClassLoader(original) {
              @Override
              public Enumeration<URL> getResources(String name) throws IOException {
                List<URL> found = Collections.list(super.getResources(name));
                found.removeIf(url -> absentJars.stream().anyMatch(url.toString()::contains));
                return Collections.enumeration(found);
              }
            });
    try {
      return new SpringApplicationBuilder(beans)
          .web(WebApplicationType.NONE)
          .bannerMode(Banner.Mode.OFF)
          .run();
    } finally {
      Thread.currentThread().setContextClassLoader(original);
    }
  }
}
