package dev.distlock.migration;

import dev.distlock.DistributedLocks;
import dev.distlock.benchmark.contestant.Application;
import dev.distlock.testkit.RedisServer;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.integration.IntegrationAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ReflectionUtils;

/** Applications on one Redis, started when they are first needed. */
final class Nodes implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(30);

  final RedisServer redis = RedisServer.start();
  private final Map<String, ConfigurableApplicationContext> started = new HashMap<>();

  @EnableAutoConfiguration(
      exclude = {IntegrationAutoConfiguration.class, DataSourceAutoConfiguration.class})
  static class Boot {}

  OldNode old() {
    return new OldNode(
        started.computeIfAbsent(
            "old", name -> start(Map.of("distributed-lock.store", "local"), OldNode.Orders.class)));
  }

  /** Returns the new application with that number and key-prefix. */
  NewNode migrated(int number, String prefix) {
    return new NewNode(
        started.computeIfAbsent(
            number + prefix,
            name -> {
              var context = start(Map.of("distributed-lock.key-prefix", prefix), NewOrders.class);
              context.getBean(DistributedLocks.class).acquire("first", PATIENCE).close();
              return context;
            }));
  }

  private ConfigurableApplicationContext start(Map<String, String> settings, Class<?> code) {
    Map<String, String> properties = new HashMap<>(settings);
    properties.putAll(redis.springProperties());
    // At its default, each refusal by Lock4j would take 3 s.
    properties.put("lock4j.acquire-timeout", "1");
    return Application.start(properties, Boot.class, code);
  }

  record NewNode(ConfigurableApplicationContext context) {
    static Method method(String name) {
      return ReflectionUtils.findMethod(
          NewOrders.class, name, String.class, long.class, Runnable.class);
    }

    /** Returns a method of {@link NewOrders}, called for the old node's order. */
    Guard guard(String name) {
      Object orders = context.getBean(NewOrders.class);
      return Guard.annotated(
          body ->
              ReflectionUtils.invokeMethod(method(name), orders, OldNode.TENANT, OldNode.ID, body));
    }

    DistributedLocks locks() {
      return context.getBean(DistributedLocks.class);
    }
  }

  @Override
  public void close() {
    started.values().forEach(ConfigurableApplicationContext::close);
    redis.close();
  }
}
