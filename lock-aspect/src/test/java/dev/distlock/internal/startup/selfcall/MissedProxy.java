package dev.distlock.internal.startup.selfcall;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import jakarta.annotation.PostConstruct;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.annotation.Order;
import reactor.core.publisher.Mono;

/** Beans whose method {@code go} runs a locked method without its lock. */
@SuppressWarnings("unused") // Some members exist only to be read as bytecode.
interface MissedProxy {

  class Direct extends Shipping {
    public void go(long id) {
      this.ship(id);
    }
  }

  class MethodReference extends Shipping {
    public void go(List<Long> ids) {
      ids.forEach(this::ship);
    }
  }

  class NestedLambda extends Shipping {
    public void go(List<List<Long>> ids) {
      ids.forEach(some -> some.forEach(id -> ship(id + 1)));
    }
  }

  class AnonymousClass extends Shipping {
    public Object go(long id) {
      return new Object() {
        @Override
        public String toString() {
          ship(id);
          return "";
        }
      };
    }
  }

  class InnerClass extends Shipping {
    class Outer {
      class Worker {
        void go() {
          ship(1);
        }
      }

      Object worker() {
        return new Worker();
      }
    }

    final Outer outer = new Outer();
  }

  class NestedClassGivenThis extends Shipping {
    record Courier(Shipping shipping) {
      void go() {
        shipping.ship(1);
      }
    }

    public Object worker() {
      return new Courier(this);
    }
  }

  class ThisKeptInAField extends Shipping {
    private Shipping self;

    @PostConstruct
    void init() {
      self = this;
    }

    public void go() {
      self.ship(1);
    }
  }

  class StaticHelperGivenThis extends Shipping {
    public void start() {
      go(1.0, this);
    }

    static void go(double weight, Shipping shipping) {
      shipping.ship(1);
    }
  }

  abstract class Template {
    public void go() {
      step();
    }

    protected abstract void step();
  }

  class FromSuperclass extends Template {
    @DistributedLock
    @Override
    protected void step() {}
  }

  interface Handler<T> {
    void handle(T value);

    default void go(T value) {
      handle(value);
    }
  }

  class FromDefaultMethodOverBridge implements Handler<Long> {
    @DistributedLock(key = "#id")
    @Override
    public void handle(Long id) {}
  }

  class AtConstruction extends Shipping {
    @PostConstruct
    private void go() {
      ship(1);
    }
  }

  class FinalAtConstruction extends Shipping {
    @PostConstruct
    final void go() {
      ship(1);
    }
  }

  class FromFallback extends Shipping {
    @DistributedLock(key = "'order:' + #id", fallback = "go")
    public void hurry(long id) {}

    private void go(long id) {
      ship(id);
    }
  }

  class ThroughLocalAndCast extends Shipping {
    public void go(boolean twice, int count) {
      Object self = this;
      for (int i = 0; i < count; i++) {
        try {
          count -= Integer.parseInt("1");
        } catch (NumberFormatException e) {
          ((Shipping) self)
              .ship(
                  twice
                      ? 2L * i
                      : switch (i) {
                        case 1 -> 5;
                        default -> 7;
                      });
        }
      }
    }
  }

  class SuperFromAnotherMethod extends Shipping {
    public void go(long id) {
      super.ship(id);
    }
  }

  class UnderAnotherKey extends Shipping {
    @DistributedLock(key = "'customer:' + #id")
    public void go(long id) {
      ship(id);
    }
  }

  class WithAnotherArgument extends Shipping {
    @DistributedLock(key = "'order:' + #id")
    public void go(long id, long other) {
      ship(other);
    }
  }

  class WithAnotherProperty extends Shipping {
    @DistributedLock(key = "'order:' + #order.id")
    public void go(Order order) {
      ship(order.parent().id());
    }
  }

  class WithArgumentChangedInALoop extends Shipping {
    @DistributedLock(key = "'order:' + #id")
    public void go(long id) {
      while (id < 9) {
        ship(id);
        id++;
      }
    }
  }

  class WithArgumentChangedBeforeAThrow extends Shipping {
    @DistributedLock(key = "'order:' + #id")
    public void go(long id, String text) {
      try {
        id = 0;
        Long.parseLong(text);
      } catch (NumberFormatException e) {
        ship(id);
      }
    }
  }

  class UnderACondition extends Shipping {
    @DistributedLock(key = "'order:' + #id", condition = "#id > 0")
    public void go(long id) {
      ship(id);
    }
  }

  class UnderASharedLock extends Shipping {
    @DistributedLock(key = "'order:' + #id", mode = LockMode.SHARED)
    public void go(long id) {
      ship(id);
    }
  }

  @DistributedLock(key = "'job:' + methodName")
  class UnderAKeyThatNamesTheMethod {
    public void go() {
      other();
    }

    public void other() {}
  }

  class OnAnExecutor extends Shipping {
    @DistributedLock(key = "'books'")
    public void go(Executor executor) {
      executor.execute(() -> book(1L));
    }
  }

  class InAFutureThatIsNotReturned extends Shipping {
    @DistributedLock(key = "'books'")
    public void go() {
      CompletableFuture.runAsync(() -> book(1L));
    }
  }

  class InAReturnedLambda extends Shipping {
    @DistributedLock(key = "'books'")
    public Consumer<Long> go() {
      return this::book;
    }
  }

  class HelperAlsoCalledWithoutTheKey extends Shipping {
    @DistributedLock(key = "'order:' + #id")
    public void locked(long id) {
      go(id);
    }

    public void unlocked(long id) {
      go(id);
    }

    private void go(long id) {
      ship(id);
    }
  }

  class WithAKeyFromAProperty extends Shipping {

    @DistributedLock(key = "'order:' + #order.id")
    public void go(Order order) {
      ship(order.id());
    }
  }

  class WithAnObjectThatChanged {
    @DistributedLock(key = "'order:' + #id.get()")
    public void go(AtomicLong id) {
      id.set(2);
      inner(id);
    }

    @DistributedLock(key = "'order:' + #id.get()")
    public void inner(AtomicLong id) {}
  }

  class WithAKeyThatReadsTheBean {
    public String tenant = "a";

    @DistributedLock(key = "target.tenant + #id")
    public void go(long id) {
      tenant = "b";
      inner(id);
    }

    @DistributedLock(key = "target.tenant + #id")
    public void inner(long id) {}
  }

  class UnderAConditionOnAnObjectThatChanged {
    @DistributedLock(key = "'k'", condition = "#count.get() > 0")
    public void go(AtomicLong count) {
      count.set(1);
      inner(count);
    }

    @DistributedLock(key = "'k'", condition = "#count.get() > 0")
    public void inner(AtomicLong count) {}
  }

  class WithALetterPassedAsANumber {
    @DistributedLock(key = "#id")
    public void go(char id) {
      inner(id);
    }

    @DistributedLock(key = "#id")
    public void inner(int id) {}
  }

  interface Outbox {
    void defer(Runnable task);
  }

  class WithAnArgumentThatMayBeNull extends Shipping {
    @DistributedLock(key = "'order:' + #id")
    public void inner(Long id) {}

    @DistributedLock(key = "'order:' + #id")
    public void go(Long id, boolean all) {
      inner(all ? null : id);
    }
  }

  class HandedToUnknownCode extends Shipping {

    @DistributedLock(key = "'order:' + #id")
    public void go(long id, Outbox outbox) {
      outbox.defer(() -> ship(id));
    }
  }

  class RunNowAndKeptForLater extends Shipping {

    @DistributedLock(key = "'books'")
    public void go(List<Long> ids, Object[] kept) {
      Consumer<Long> task = this::book;
      ids.forEach(task);
      kept[0] = task;
    }
  }

  class InAStreamThatIsKept extends Shipping {
    Object kept;

    @DistributedLock(key = "'books'")
    public void go(List<Long> ids) {
      kept = ids.stream().peek(this::book).sorted();
    }
  }

  class InAStreamsIterator extends Shipping {
    Object kept;

    @DistributedLock(key = "'books'")
    public void go(List<Long> ids) {
      kept = ids.stream().peek(this::book).iterator();
    }
  }

  class PassedToAStreamAsAnElement extends Shipping {

    @DistributedLock(key = "'books'")
    public Object go() {
      return Stream.<Runnable>of(() -> book(1L)).toList();
    }
  }

  class InAFutureBesideTheReturnedOne extends Shipping {

    @DistributedLock(key = "'books'")
    public CompletableFuture<Void> go() {
      CompletableFuture.runAsync(() -> book(1L));
      return CompletableFuture.completedFuture(null);
    }
  }

  class InAPublisherThatIsSubscribedApart extends Shipping {

    @DistributedLock(key = "'books'")
    public Mono<Void> go() {
      Mono.fromRunnable(() -> book(1L)).subscribe();
      return Mono.empty();
    }
  }

  class InAFutureThatAPublisherDrops extends Shipping {

    @DistributedLock(key = "'books'")
    public Mono<Void> go() {
      return Mono.just(1L).map(id -> CompletableFuture.runAsync(() -> book(id))).then();
    }
  }

  class AfterThePublisherHasEnded extends Shipping {

    @DistributedLock(key = "'books'")
    public Mono<Long> go() {
      return Mono.just(1L).doFinally(signal -> book(1L));
    }
  }

  class InAnAnonymousClassThatChangesItsCopy extends Shipping {

    @DistributedLock(key = "'order:' + #id")
    public void go(long id, List<String> notes) {
      notes.forEach(
          new Consumer<>() {
            long next = id;

            @Override
            public void accept(String note) {
              next++;
              ship(next);
            }
          });
    }
  }

  class WithArraysAsParameters {
    public void go() {
      inner(new long[0][], null, "a");
    }

    @DistributedLock(key = "'k'")
    public Shipping.Order[] inner(long[][] ids, Shipping.Order order, String... notes) {
      return new Shipping.Order[0];
    }
  }

  class WithTheArgumentBesideTheKey {
    @DistributedLock(key = "#id")
    public void go(long id, long other) {
      inner(id, other);
    }

    @DistributedLock(key = "#id")
    public void inner(long other, long id) {}
  }

  class WithAnArgumentThatWasIncremented {
    @DistributedLock(key = "#id")
    public void go(int id) {
      id++;
      inner(id);
    }

    @DistributedLock(key = "#id")
    public void inner(int id) {}
  }

  /** It looks like the switch by which a Kotlin coroutine resumes. */
  class InALaterCaseOfASwitch extends Shipping {
    int label;

    public void go() {
      switch (label) {
        case 0 -> label = 1;
        case 1 -> label = 2;
        case 2 -> ship(1);
        default -> label = 0;
      }
    }
  }

  class WithAnnotations extends Shipping {
    public void go(@Lazy @Nullable Object id) {
      @Nullable Long same = (@Nullable Long) id;
      ship(same == null ? 0 : same);
    }
  }
}
