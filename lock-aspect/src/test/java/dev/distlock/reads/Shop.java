package dev.distlock.reads;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import dev.distlock.DistributedLocks;
import dev.distlock.support.Background;
import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.annotations.Update;
import org.hibernate.SessionFactory;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A web application on Boot's defaults, with JPA, MyBatis and a Redis of its own. */
final class Shop implements AutoCloseable {

  private static Shop onH2;

  final StockService stock;
  final DistributedLocks locks;
  final EntityManager entities;
  final JdbcTemplate jdbc;

  private final RedisServer redis = RedisServer.start();
  private final ConfigurableApplicationContext context;

  interface StockMapper {
    @Select("select units from stock where sku = #{sku}")
    int units(String sku);

    @Update("update stock set units = units - 1 where sku = #{sku}")
    void take(String sku);
  }

  @EnableAutoConfiguration(
      excludeName = {
        // The other tests' R2DBC driver would take the place of JDBC.
        "org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration"
      })
  @Import({StockService.class, StockController.class})
  static class Application {
    @Bean(defaultCandidate = false)
    HikariDataSource pool(Environment environment) {
      var pool = new HikariDataSource();
      pool.setJdbcUrl(environment.getProperty("shop.database"));
      pool.setAutoCommit(environment.getProperty("shop.auto-commit", boolean.class, true));
      return pool;
    }

    @Bean
    DataSource dataSource(@Qualifier("pool") HikariDataSource pool, Environment environment)
        throws SQLException {
      if (environment.containsProperty("shop.druid")) {
        var druid = new DruidDataSource();
        druid.setUrl(pool.getJdbcUrl());
        druid.setMaxActive(10);
        druid.setFilters("stat,wall");
        return druid;
      }
      return environment.containsProperty("shop.lazy")
          ? new LazyConnectionDataSourceProxy(pool)
          : new DelegatingDataSource(pool);
    }

    @Bean(defaultCandidate = false)
    @ConditionalOnProperty("shop.two-managers")
    PlatformTransactionManager archive() {
      return new DataSourceTransactionManager(new DriverManagerDataSource(newH2()));
    }

    @Bean
    StockMapper mapper(DataSource dataSource) throws Exception {
      var factory = new SqlSessionFactoryBean();
      factory.setDataSource(dataSource);
      var sessions = new SqlSessionTemplate(factory.getObject());
      sessions.getConfiguration().addMapper(StockMapper.class);
      return sessions.getMapper(StockMapper.class);
    }
  }

  Shop(String database, String... properties) {
    Map<String, Object> settings = new HashMap<>(redis.springProperties());
    settings.put("shop.database", database);
    settings.put("server.address", Ports.HOST);
    settings.put("server.port", 0);
    settings.put("spring.main.banner-mode", "off");
    settings.put("spring.jpa.hibernate.ddl-auto", "create");
    settings.put("spring.jpa.properties.hibernate.generate_statistics", true);
    context =
        new SpringApplicationBuilder(Application.class)
            .properties(settings)
            .properties(properties)
            .run();
    stock = bean(StockService.class);
    locks = bean(DistributedLocks.class);
    entities = bean(EntityManager.class);
    jdbc = bean(JdbcTemplate.class);
  }

  /** Returns the one that the tests share. It ends with the JVM. */
  static synchronized Shop onH2() {
    if (onH2 == null) {
      onH2 = new Shop(newH2());
    }
    return onH2;
  }

  static String newH2() {
    return "jdbc:h2:mem:" + UUID.randomUUID() + ";LOCK_TIMEOUT=60000";
  }

  <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  int connectionsInUse() {
    return context
        .getBean("pool", HikariDataSource.class)
        .getHikariPoolMXBean()
        .getActiveConnections();
  }

  /** Returns the name of a new product. */
  String newStock(int units) {
    var row = new Stock();
    row.sku = UUID.randomUUID().toString();
    row.units = units;
    return save(row).sku;
  }

  <T> T save(T entity) {
    inTransaction(() -> entities.persist(entity));
    return entity;
  }

  int units(String sku) {
    return bean(TransactionTemplate.class)
        .execute(
            status -> jdbc.queryForObject("select units from stock where sku = ?", int.class, sku));
  }

  void inTransaction(Runnable work) {
    bean(TransactionTemplate.class).executeWithoutResult(status -> work.run());
  }

  void inNewTransaction(Runnable work) {
    var template = new TransactionTemplate(bean(PlatformTransactionManager.class));
    template.setPropagationBehavior(TransactionTemplate.PROPAGATION_REQUIRES_NEW);
    template.executeWithoutResult(status -> work.run());
  }

  /** Keeps one persistence context open around the work, as open-in-view does. */
  void inView(Runnable work) {
    EntityManagerFactory factory = bean(EntityManagerFactory.class);
    try (EntityManager manager = factory.createEntityManager()) {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(manager));
      work.run();
    } finally {
      TransactionSynchronizationManager.unbindResource(factory);
    }
  }

  /** Commits on another thread, as the previous holder of a lock has. */
  void elsewhere(Runnable work) {
    Background.inParallel(1, thread -> inTransaction(work));
  }

  void elsewhere(String sql, Object... arguments) {
    elsewhere(() -> jdbc.update(sql, arguments));
  }

  /** Takes a new key, and frees it. */
  void lock() {
    lock(UUID.randomUUID().toString());
  }

  /** Takes a key that must be free, and frees it. */
  void lock(String key) {
    locks.tryAcquire(key).orElseThrow().close();
  }

  /** Returns how many statements Hibernate sends during the work. */
  long statementsOf(Runnable work) {
    var statistics = bean(EntityManagerFactory.class).unwrap(SessionFactory.class).getStatistics();
    long before = statistics.getPrepareStatementCount();
    work.run();
    return statistics.getPrepareStatementCount() - before;
  }

  /** Has eight clients send 25 requests each, and returns the statuses. */
  List<Integer> rush(String path) {
    var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    String port = context.getEnvironment().getProperty("local.server.port");
    var request =
        HttpRequest.newBuilder(URI.create("http://" + Ports.HOST + ":" + port + path))
            .POST(HttpRequest.BodyPublishers.noBody())
            .build();
    List<Integer> statuses = new CopyOnWriteArrayList<>();
    Background.inParallel(
        8,
        thread -> {
          for (int i = 0; i < 25; i++) {
            statuses.add(
                client
                    .sendAsync(request, HttpResponse.BodyHandlers.discarding())
                    .join()
                    .statusCode());
          }
        });
    return statuses;
  }

  @Override
  public void close() {
    context.close();
    redis.close();
  }
}
