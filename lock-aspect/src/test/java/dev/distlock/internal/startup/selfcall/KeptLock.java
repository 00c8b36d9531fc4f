package dev.distlock.internal.startup.selfcall;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.convert.converter.Converter;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionCallback;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** Beans that look as if they missed the proxy, but run no locked method without its lock. */
interface KeptLock {

  class GenericBridges implements Consumer<Long>, Converter<Long, String> {
    @DistributedLock(key = "#id")
    @Override
    public void accept(Long id) {}

    @DistributedLock(key = "#id")
    @Override
    public String convert(Long id) {
      return "";
    }
  }

  /** A public class gets a bridge to each public method of a package-private one. */
  class VisibilityBridge extends Hidden {}

  class BridgeToInheritedMethod extends Shipping implements Booking<Long> {}

  interface Booking<T> {
    void book(T id);
  }

  class OverrideCallingSuper extends Shipping {
    @Override
    public void ship(long id) {
      super.ship(Math.abs(id));
    }

    @DistributedLock(key = "'ledger'")
    @Override
    public void book(Long id) {
      List.of(id).forEach(super::book);
    }
  }

  class OverriddenCaller extends MissedProxy.Direct {
    @Override
    public void go(long id) {}
  }

  class InjectedSelf extends Shipping {
    @Lazy @Autowired InjectedSelf self;
    @Autowired ObjectProvider<InjectedSelf> provider;

    public void go(List<Long> ids) {
      self.ship(1);
      ids.forEach(self::ship);
      ids.forEach(id -> self.ship(id));
      provider.getObject().ship(1);
      (self != null ? self : this).ship(1);
    }
  }

  class SelfThatIsThisUntilInjected extends Shipping {
    @Lazy @Autowired SelfThatIsThisUntilInjected byField = this;
    SelfThatIsThisUntilInjected bySetter = this;

    @Autowired
    void inject(@Lazy SelfThatIsThisUntilInjected self) {
      bySetter = self;
    }

    public void go() {
      byField.ship(1);
      bySetter.ship(1);
    }
  }

  class AnotherInstance extends Shipping {
    @SuppressWarnings("ClassCanBeStatic") // It is given the bean, and must not be taken to use it.
    class Courier {
      void go(AnotherInstance other) {
        other.ship(1);
      }
    }

    public void go(AnotherInstance other, List<Shipping> others) {
      other.ship(hashCode());
      others.forEach(each -> each.ship(1));
      new Courier().go(other);
      goOn(other);
    }

    static void goOn(Shipping shipping) {
      shipping.ship(1);
    }
  }

  class UnlockedOverload extends Shipping {
    public void go() {
      ship("a");
    }

    public void ship(String name) {}
  }

  class SameConstant extends Shipping {
    @DistributedLock(key = " \"books\" ")
    public void go(List<Long> ids) {
      book(1L);
      ids.forEach(this::book);
      ids.stream().sorted().forEach(id -> book(id + 1));
    }
  }

  class OverloadPassingItsArgumentOn extends Shipping {
    @DistributedLock(key = "'order:'+#orderId")
    public void ship(double weight, Long orderId) {
      ship(orderId);
    }
  }

  class OverloadsWithTheDefaultKey {
    @DistributedLock
    public void run() {
      run(1);
    }

    @DistributedLock
    public void run(int times) {
      if (times > 1) {
        run(times - 1);
      }
    }
  }

  class SameKeyThroughHelpers extends Shipping {
    @DistributedLock(key = "'order:' + #p1")
    public void go(List<String> notes, long id) {
      notes.forEach(note -> first(id, note));
    }

    private void first(long id, String note) {
      second(note, id);
    }

    protected void second(String note, long id) {
      ship(id);
    }
  }

  class OneOfSeveralKeys extends Shipping {
    @DistributedLock(key = "{'order:' + #from, 'order:' + #to}")
    public void go(long from, long to) {
      ship(to);
      ship(from);
    }
  }

  class SameConditionAndWeakerMode {
    @DistributedLock(key = "#id", condition = "#id > 0")
    public void write(long id) {
      read(id);
    }

    @DistributedLock(key = "#p0", condition = "#p0>0", mode = LockMode.SHARED)
    public void read(long id) {}
  }

  @DistributedLock(key = "'all'")
  class OneKeyOnTheClass {
    public void go() {
      other();
    }

    public void other() {}
  }

  class InTheReturnedFuture extends Shipping {
    @DistributedLock(key = "'books'")
    public CompletableFuture<Void> go() {
      return CompletableFuture.runAsync(() -> book(1L));
    }
  }

  class InnerClassThatCreatesItsKind extends Shipping {
    class Link {
      Link next() {
        return new Link() {};
      }
    }

    public Object go() {
      return new Link();
    }
  }

  class InATransactionTemplate extends Shipping {

    @DistributedLock(key = "'order:' + #id")
    public void go(long id, TransactionTemplate transaction) {
      transaction.executeWithoutResult(status -> ship(id));
    }
  }

  class InAnAnonymousCallback extends Shipping {

    @DistributedLock(key = "'order:' + #id")
    public void go(long id, TransactionTemplate transaction) {
      transaction.execute(
          new TransactionCallback<Long>() {
            @Override
            public Long doInTransaction(TransactionStatus status) {
              ship(id);
              return id;
            }
          });
    }
  }

  class InAStreamOrAnOptional extends Shipping {

    @DistributedLock(key = "'books'")
    public Object go(List<Long> ids, Map<Long, Long> totals) {
      totals.forEach((id, total) -> book(id));
      ids.stream().findFirst().ifPresent(this::book);
      return ids.stream()
          .peek(this::book)
          .collect(
              Collectors.groupingBy(
                  id -> {
                    book(id);
                    return id;
                  }));
    }
  }

  class InAFutureThatIsJoined extends Shipping {

    @DistributedLock(key = "'order:' + #id")
    public void go(long id) {
      CompletableFuture.runAsync(() -> ship(id)).thenRun(() -> ship(id)).join();
    }
  }

  class InTheReturnedPublisher extends Shipping {
    private Mono<Long> step(long id) {
      return Mono.fromRunnable(() -> ship(id));
    }

    @DistributedLock(key = "'order:' + #id")
    public Mono<Long> go(long id) {
      return Mono.just(1L).doOnNext(one -> ship(id)).flatMap(one -> step(id));
    }
  }

  class SameKeyInLoopsAndHandlers extends Shipping {

    @DistributedLock(key = "'order:' + #id")
    public void go(long id, double weight) {
      long same = id;
      for (long i = 0; i < 3; i++) {
        try {
          ship(same);
        } catch (IllegalStateException e) {
          weight *= 2;
          ship(id);
        }
      }
    }
  }

  class SameKeyThatIsAlsoStored extends Shipping {
    long last;

    @DistributedLock(key = "'order:' + #id")
    @SuppressWarnings("AssignmentExpression") // the bytecode under test
    public void go(long[] seen, double weight, long id) {
      long same = last = seen[0] = id;
      ship(same);
    }
  }

  class SameKeyFromTextAndUuid {
    @DistributedLock(key = "targetClass.name + #tenant.toLowerCase() + ':' + #id")
    public void go(UUID id, String tenant) {
      inner(tenant, id);
    }

    @DistributedLock(key = "targetClass.name + #p0.toLowerCase() + ':' + #p1")
    public void inner(String tenant, UUID id) {}
  }

  @DistributedLock(key = "method.declaringClass.name + '.' + methodName")
  class OverloadsWithAKeyPerMethod {
    public void run() {
      run(1);
    }

    public void run(int times) {}
  }

  @DistributedLock(key = "'all'", condition = "target.locking")
  class SameConditionOnASetting {
    public boolean locking = true;

    public void go() {
      other();
    }

    public void other() {}
  }
}
