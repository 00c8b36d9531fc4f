package dev.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import dev.distlock.DistributedLock;
import dev.distlock.internal.aspect.DistributedLockAspect;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.ClassNameGenerator;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.javapoet.ClassName;

/** Runs Spring's own generator, so that the registration in aot.factories is tested too. */
class RuntimeHintsTest {

  private static RuntimeHints hints;

  record Customer(long id) {}

  record Order(Customer customer) {
    public String region(int digits) {
      return "r" + digits;
    }
  }

  record Line(String sku) {}

  record Report(String name) {}

  abstract static class Base<T> {
    @DistributedLock(key = "#order.customer.id", fallback = "busy")
    void place(T order) {}

    void busy(T order) {}
  }

  static class Orders extends Base<Order> {
    @DistributedLock(key = "#lines.![sku]")
    void reserve(List<Line> lines) {}
  }

  @DistributedLock(key = "#report.name")
  static class Reports {
    public void print(Report report) {}
  }

  static class Unlocked {
    void run() {}
  }

  @BeforeAll
  static void generate() {
    var generation =
        new DefaultGenerationContext(
            new ClassNameGenerator(ClassName.get("com.example", "App")),
            new InMemoryGeneratedFiles());
    try (GenericApplicationContext context = new GenericApplicationContext()) {
      context.registerBean(Orders.class);
      context.registerBean(Reports.class);
      context.registerBean(Unlocked.class);
      new ApplicationContextAotGenerator().processAheadOfTime(context, generation);
    }
    hints = generation.getRuntimeHints();
  }

  @Test
  void libraryCanReachItsScriptsAndWhatItReadsByReflection() throws ClassNotFoundException {
    Class<?> root = Class.forName("dev.distlock.internal.expression.ExpressionRoot");
    assertThat(hints)
        .matches(resource().forResource("dev/distlock/internal/redis/locks.lua"))
        .matches(resource().forResource("dev/distlock/internal/redis/ledger.lua"))
        .matches(resource().forResource("dev/distlock/internal/redis/replicas.lua"))
        .matches(reflection().onMethod(DistributedLockAspect.class, "lock").invoke())
        .matches(reflection().onMethod(root, "getMethodName").invoke())
        .matches(reflection().onField(SpelNodeImpl.class, "children"))
        .matches(reflection().onField(JedisConnectionFactory.class, "clientConfig"))
        .matches(reflection().onField(RedisClient.class, "redisURI"))
        .matches(reflection().onField(RedisClusterClient.class, "initialUris"));
  }

  @Test
  void lockedMethodsAndFallbacksCanBeCalled() {
    assertThat(hints)
        .matches(reflection().onMethod(Base.class, "place").invoke())
        .matches(reflection().onMethod(Base.class, "busy").invoke())
        .matches(reflection().onMethod(Reports.class, "print").invoke())
        .matches(reflection().onMethod(Unlocked.class, "run").invoke().negate());
  }

  @Test
  void selfCallCheckCanReadTheClassFilesOfLockedBeans() {
    String file = "dev/distlock/autoconfigure/RuntimeHintsTest";
    assertThat(hints)
        .matches(resource().forResource(file + ".class"))
        .matches(resource().forResource(file + "$Base.class"))
        .matches(resource().forResource(file + "$Orders$1.class"));
  }

  @Test
  void keysCanReadTheirParameters() {
    assertThat(hints)
        .matches(reflection().onMethod(Order.class, "region").invoke())
        .matches(reflection().onMethod(Customer.class, "id").invoke())
        .matches(reflection().onMethod(Line.class, "sku").invoke())
        .matches(reflection().onMethod(Report.class, "name").invoke());
  }
}
