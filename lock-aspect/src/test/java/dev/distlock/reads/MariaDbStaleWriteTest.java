package dev.distlock.reads;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** At READ COMMITTED. {@link SnapshotContract} has the default isolation. */
@Tag("matrix")
class MariaDbStaleWriteTest extends StaleWriteContract {

  @AutoClose private MariaDb server;
  private Shop onMariaDb;

  @BeforeAll
  void start() throws IOException {
    assumeTrue(MariaDb.isInstalled(), "MariaDB is not installed");
    server = new MariaDb();
    onMariaDb = new Shop(server.url("mariadb") + "&transactionIsolation=READ-COMMITTED");
  }

  @AfterAll
  void stop() {
    if (onMariaDb != null) {
      onMariaDb.close();
    }
  }

  @Override
  Shop shop() {
    return onMariaDb;
  }
}
