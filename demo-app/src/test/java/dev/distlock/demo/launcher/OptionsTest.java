package dev.distlock.demo.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisServer;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          ' localhost:7000 ',             localhost, 7000, '',  '',       0, false
          my_redis,                       my_redis,  6379, '',  '',       0, false
          [::1]:7000,                     ::1,       7000, '',  '',       0, false
          redis://cache:7000/,            cache,     7000, '',  '',       0, false
          redis://:secret@cache:7000/3,   cache,     7000, '',  secret,   3, false
          redis://secret@cache,           cache,     6379, '',  secret,   0, false
          REDISS://app:p%40ss@cache:7000, cache,     7000, app, p@ss,     0, true
          redis://:a@b#c/:+%@cache,       cache,     6379, '',  a@b#c/:+%, 0, false
          """)
  void aRedisAddressIsReadAsPeopleTypeIt(
      String typed, String host, int port, String user, String password, int db, boolean tls) {
    assertThat(options("demo.redis", typed).redis())
        .hasValue(new RedisAddress(host, port, user, password, db, tls));
  }

  @ParameterizedTest
  @CsvSource({"'', true", "TRUE, true", "' yes', true", "False, false"})
  void aFlagIsReadAsPeopleTypeIt(String typed, boolean exit) {
    assertThat(options("demo.exit", typed).exit()).isEqualTo(exit);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          demo.reddis  | x                     | There is no option 'demo.reddis'
          demo.redis   | true                  | demo.redis needs an address
          demo.redis   | 7000                  | must be host:port or redis://
          demo.redis   | http://:hunter2@cache | must be host:port or redis://
          demo.redis   | :hunter2@cache:70000  | from 1 to 65535, not '70000'
          demo.sellers | 1                     | from 2 to 8, not '1'
          demo.exit    | maybe                 | must be true or false
          """)
  void aBadOptionIsRefusedWithItsCause(String name, String value, String cause) {
    assertThatExceptionOfType(DemoException.class)
        .isThrownBy(() -> options(name, value))
        .withMessageContaining(cause)
        .withMessageNotContaining("hunter2");
  }

  @Test
  void aRedisThatIsNotThereIsNamed() {
    String address = Ports.HOST + ":" + Ports.free();

    assertCannotStart("demo.redis", address, "Cannot use the Redis at " + address, "refused");
  }

  @Test
  void aWrongRedisPasswordIsReportedAndNotShown() {
    try (var redis = RedisServer.start("--requirepass", "right")) {
      assertCannotStart("demo.redis", "redis://:hunter2@" + redis.address(), "WRONGPASS");
    }
  }

  @Test
  void aDatabaseThatIsNotThereIsNamed() {
    String address = Ports.HOST + ":" + Ports.free();

    assertCannotStart(
        "demo.database",
        "jdbc:postgresql://" + address + "/shop?password=hunter2",
        "Cannot use the database",
        "refused");
    assertCannotStart("demo.database", "postgres://" + address, "jdbc:postgresql://host:port");
  }

  private static void assertCannotStart(String name, String value, String... messageParts) {
    try (var cleanup = new Cleanup()) {
      assertThatExceptionOfType(DemoException.class)
          .isThrownBy(() -> Demo.start(options(name, value), cleanup))
          .withMessageContainingAll(messageParts)
          .withMessageNotContaining("hunter2");
    }
  }

  private static Options options(String name, String value) {
    var given = new Properties();
    given.setProperty(name, value);
    return Options.from(given);
  }
}
