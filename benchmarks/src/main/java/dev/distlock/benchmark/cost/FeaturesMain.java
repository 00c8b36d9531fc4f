package dev.distlock.benchmark.cost;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockKeyCustomizer;
import dev.distlock.benchmark.contestant.Application;
import dev.distlock.benchmark.race.Markdown;
import dev.distlock.benchmark.race.Spread;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.autoconfigure.domain.EntityScan;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The JVM of {@link Features}. Its arguments are the warm-up, a turn's length, and the rounds. */
public final class FeaturesMain {
  static final String END = "END";

  @Entity(name = "item")
  static class Item {
    @Id int id;
    int stock;
  }

  @EntityScan
  static class Shop {
    @DistributedLock(key = "'order:' + #id")
    public void plain(int id) {}

    @DistributedLock(key = "'order:' + #id")
    @Transactional
    public void fresh(int id) {}

    @DistributedLock(key = "'order:' + #id", freshReads = false)
    @Transactional
    public void stale(int id) {}

    @Scheduled(fixedRateString = "1h")
    @DistributedLock(key = "'report'", oncePerPeriod = true)
    public void report() {}
  }

  static class Tenant implements LockKeyCustomizer {
    @Override
    public String customize(String key) {
      return "tenant-7:" + key;
    }
  }

  private record Call(String name, Runnable action) {
    double micros(Duration turn) {
      long start = System.nanoTime();
      long calls = 0;
      do {
        action.run();
        calls++;
      } while (System.nanoTime() - start < turn.toNanos());
      return (System.nanoTime() - start) / 1e3 / calls;
    }
  }

  private FeaturesMain() {}

  public static void main(String[] args) {
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, e) -> {
              e.printStackTrace(System.out);
              System.exit(1);
            });
    List<Call> calls = calls();
    calls.forEach(call -> call.micros(Duration.parse(args[0]).dividedBy(calls.size())));
    Map<String, List<Double>> micros = new LinkedHashMap<>();
    for (int round = 0; round < Integer.parseInt(args[2]); round++) {
      for (Call call : calls) {
        micros
            .computeIfAbsent(call.name(), name -> new ArrayList<>())
            .add(call.micros(Duration.parse(args[1])));
      }
    }
    micros.forEach(
        (name, turns) ->
            System.out.print(Markdown.row(name, Spread.of(turns, Double::doubleValue))));
    System.out.println(END);
    System.exit(0);
  }

  private static List<Call> calls() {
    ApplicationContext node = Application.start(Map.of(), Application.class, Shop.class);
    Shop shop = node.getBean(Shop.class);
    Shop tenants =
        Application.start(Map.of(), Application.class, Shop.class, Tenant.class)
            .getBean(Shop.class);
    DistributedLocks locks = node.getBean(DistributedLocks.class);
    // From a thread of its own, so that the timed calls do not run under this lock.
    CompletableFuture.runAsync(() -> locks.acquire("held", Duration.ofSeconds(9))).join();
    List<Call> calls = new ArrayList<>();
    calls.add(new Call("a locked call", () -> shop.plain(1)));
    calls.add(new Call("the same with a `LockKeyCustomizer`", () -> tenants.plain(1)));
    calls.add(new Call("`inspect`, free key", () -> locks.inspect("free")));
    calls.add(new Call("`inspect`, held key", () -> locks.inspect("held")));
    calls.add(new Call("a `oncePerPeriod` tick that is skipped", shop::report));
    node.getBean(JdbcTemplate.class)
        .update("insert into item (id, stock) select x, 0 from system_range(1, 1000)");
    EntityManagerFactory factory = node.getBean(EntityManagerFactory.class);
    for (int entities : List.of(0, 50, 1_000)) {
      String name = "a locked transaction, %,d entities, `freshReads` ".formatted(entities);
      calls.add(new Call(name + "on", inView(factory, entities, () -> shop.fresh(1))));
      calls.add(new Call(name + "off", inView(factory, entities, () -> shop.stale(1))));
    }
    return calls;
  }

  private static Runnable inView(EntityManagerFactory factory, int entities, Runnable call) {
    EntityManager view = factory.createEntityManager();
    view.createQuery("from item where id <= " + entities, Item.class).getResultList();
    return () -> {
      TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
      call.run();
      TransactionSynchronizationManager.unbindResource(factory);
    };
  }
}
