package dev.distlock.transactions;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.UUID;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** A pool on {@code database.url}, or on an H2 of its own, that lets a test act at each step. */
final class Database extends DelegatingDataSource implements AutoCloseable {

  private final HikariDataSource pool = new HikariDataSource();
  private volatile Consumer<String> observer = step -> {};
  private volatile Runnable beforeReset = () -> {};

  Database(Environment environment) {
    pool.setJdbcUrl(environment.getProperty("database.url", newH2()));
    pool.setMinimumIdle(0);
    setTargetDataSource(pool);
    new JdbcTemplate(pool)
        .execute("create table if not exists counter (id varchar(64) primary key, amount int)");
  }

  static String newH2() {
    return "jdbc:h2:mem:" + UUID.randomUUID() + ";LOCK_TIMEOUT=60000";
  }

  /** The observer runs on the transaction's thread, before "begin", "commit" and "rollback". */
  void observe(Consumer<String> observer) {
    this.observer = observer;
  }

  void duringCommit(Runnable action) {
    observe(
        step -> {
          if (step.equals("commit")) {
            action.run();
          }
        });
  }

  /** The action runs on the transaction's thread, before its connection returns to auto-commit. */
  void beforeReset(Runnable action) {
    beforeReset = action;
  }

  String url() {
    return pool.getJdbcUrl();
  }

  int connectionsInUse() {
    return pool.getHikariPoolMXBean().getActiveConnections();
  }

  /** Reads through a connection of its own, so only what has been committed. */
  int committed(String id) {
    return new JdbcTemplate(pool)
        .queryForObject(
            "select coalesce(max(amount), 0) from counter where id = ?", Integer.class, id);
  }

  @Override
  public Connection getConnection() throws SQLException {
    MethodInterceptor tap =
        call -> {
          String name = call.getMethod().getName();
          if (name.equals("commit") || name.equals("rollback")) {
            observer.accept(name);
          } else if (name.equals("setAutoCommit") && call.getArguments()[0].equals(false)) {
            observer.accept("begin");
          } else if (name.equals("setAutoCommit")) {
            beforeReset.run();
          }
          return call.proceed();
        };
    ProxyFactory proxy = new ProxyFactory(Connection.class, tap);
    proxy.setTarget(pool.getConnection());
    return (Connection) proxy.getProxy();
  }

  @Override
  public void close() {
    pool.close();
  }
}
