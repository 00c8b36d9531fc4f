package dev.distlock.deployments;

import static dev.distlock.faults.Fixture.with;

import dev.distlock.contract.SmokeContract;
import dev.distlock.contract.WholeContract;
import dev.distlock.testkit.RedisServer;
import dev.distlock.testkit.Twemproxy;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIf;

/** The contract behind a real twemproxy with two shards, with the manual's client settings. */
@Tag("matrix")
@EnabledIf("dev.distlock.testkit.Twemproxy#isInstalled")
class TwemproxyContractTest {

  abstract static class BehindTwemproxy extends SmokeContract {
    @AutoClose private final RedisServer one = RedisServer.start();
    @AutoClose private final RedisServer two = RedisServer.start();
    @AutoClose private final Twemproxy proxy = new Twemproxy(List.of(one, two));
    private final String client;
    private final Class<?> settings;

    BehindTwemproxy(String client, Class<?> settings) {
      this.client = client;
      this.settings = settings;
    }

    @Override
    protected Map<String, String> properties() {
      return with(proxy.springProperties(), "spring.data.redis.client-type=" + client);
    }

    @Override
    protected Class<?>[] extraBeans() {
      return new Class<?>[] {settings};
    }
  }

  /** The one run of the whole contract in which waiters have no channel, and poll. */
  @Nested
  class Lettuce extends BehindTwemproxy implements WholeContract {
    Lettuce() {
      super("lettuce", TwemproxyLettuceSamples.class);
    }
  }

  @Nested
  class Jedis extends BehindTwemproxy {
    Jedis() {
      super("jedis", TwemproxyJedisSamples.class);
    }
  }
}
