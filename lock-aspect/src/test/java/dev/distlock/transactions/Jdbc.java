package dev.distlock.transactions;

import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;

@EnableTransactionManagement
@Import({Database.class, Calls.class})
class Jdbc {

  @Bean
  PlatformTransactionManager transactionManager(Database database) {
    return new JdbcTransactionManager(database);
  }

  @Bean
  Counters counters(Database database) {
    JdbcTemplate sql = new JdbcTemplate(database);
    return id -> {
      List<Integer> read =
          sql.queryForList("select amount from counter where id = ?", Integer.class, id);
      if (read.isEmpty()) {
        sql.update("insert into counter values (?, 1)", id);
      } else {
        sql.update("update counter set amount = ? where id = ?", read.get(0) + 1, id);
      }
    };
  }
}
