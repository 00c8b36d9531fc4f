package dev.distlock.internal.startup.selfcall;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.annotation.Order;
import org.springframework.core.convert.converter.Converter;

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

  class SameKeyFromAProperty extends Shipping {
    @DistributedLock(key = "'order:' + #order.id")
    public void go(Order order) {
      ship(order.id());
      climb(order);
    }

    private void climb(Order order) {
      if (order != null) {
        climb(order.parent());
      }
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
}
