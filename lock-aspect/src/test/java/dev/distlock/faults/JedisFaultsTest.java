package dev.distlock.faults;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** The same faults through a blocking driver and its pool. */
@Tag("matrix")
class JedisFaultsTest {

  @Nested
  class Network extends NetworkFaultsTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class Server extends ServerFaultsTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class Growth extends GrowthTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }

  @Nested
  class Shutdown extends ShutdownTest {
    @Override
    protected String client() {
      return "jedis";
    }
  }
}
