package dev.distlock.reads;

/** This driver calls the server MySQL, so the library asks it as it asks MySQL. */
class MySqlDriverTest extends SnapshotContract {
  MySqlDriverTest() {
    super("mysql", "spring.jpa.database-platform=org.hibernate.dialect.MariaDBDialect");
  }
}
