package dev.distlock.testkit;

import java.util.Map;

/** A running Redis of any topology. */
public interface RedisDeployment extends AutoCloseable {
  /** The {@code spring.data.redis.*} settings that point an application at it. */
  Map<String, String> springProperties();

  /** The same settings as {@code name=value}, the form that Spring's test tools take. */
  default String[] springPropertyPairs() {
    return springProperties().entrySet().stream()
        .map(property -> property.getKey() + "=" + property.getValue())
        .toArray(String[]::new);
  }

  /** Kills its processes and deletes their files. */
  @Override
  void close();
}
