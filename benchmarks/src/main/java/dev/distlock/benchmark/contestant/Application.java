package dev.distlock.benchmark.contestant;

import java.util.Map;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A Boot application with this library auto-configured, and none of the peers. */
@EnableAutoConfiguration(
    excludeName = {
      Lock4jLockers.CORE,
      Lock4jLockers.REDIS,
      "org.springframework.boot.autoconfigure.integration.IntegrationAutoConfiguration"
    })
public class Application {
  /** Starts a context of the given classes; this class takes part only if it is among them. */
  public static ConfigurableApplicationContext start(
      Map<String, String> properties, Class<?>... sources) {
    return new SpringApplicationBuilder(sources)
        .properties(Map.<String, Object>copyOf(properties))
        .run();
  }
}
