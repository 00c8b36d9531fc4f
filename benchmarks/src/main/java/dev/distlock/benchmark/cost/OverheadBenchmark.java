package dev.distlock.benchmark.cost;

import dev.distlock.DistributedLock;
import dev.distlock.benchmark.contestant.Application;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.context.ConfigurableApplicationContext;

/** The aspect, a typical key and the engine, without Redis, beside a proxy that does nothing. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class OverheadBenchmark {
  /** A typical argument. */
  public record Purchase(String sku, int quantity) {}

  /** A typical service. */
  public static class Shop {
    @DistributedLock(key = "'order:' + #orderId")
    public long pay(long orderId) {
      return orderId;
    }

    @DistributedLock(key = "'stock:' + #purchase.sku")
    public int buy(Purchase purchase) {
      return purchase.quantity();
    }
  }

  private final ConfigurableApplicationContext context =
      Application.start(Map.of("distributed-lock.store", "local"), Application.class, Shop.class);
  private final Shop locked = context.getBean(Shop.class);
  private final Shop bare = passThroughProxy();
  private long orderId = 1_000_000;

  private static Shop passThroughProxy() {
    ProxyFactory factory = new ProxyFactory(new Shop());
    factory.addAdvice((MethodInterceptor) MethodInvocation::proceed);
    return (Shop) factory.getProxy();
  }

  @Benchmark
  public long bareProxy() {
    return bare.pay(orderId++);
  }

  @Benchmark
  public long keyFromArgument() {
    return locked.pay(orderId++);
  }

  @Benchmark
  public int keyFromProperty() {
    return locked.buy(new Purchase("sku-1042", 1));
  }

  @TearDown
  public void close() {
    context.close();
  }
}
