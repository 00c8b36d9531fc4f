package dev.distlock.migration;

import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockBusyException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** One node's locked method, whichever library locks it. */
interface Guard {

  /** Runs the body under the lock, unless the lock is busy. */
  void runIfFree(Runnable body);

  /** Adapts a method that throws when it is refused. */
  static Guard refusingWith(Class<? extends RuntimeException> busy, Consumer<Runnable> method) {
    return body -> {
      try {
        method.accept(body);
      } catch (RuntimeException e) {
        if (!busy.isInstance(e)) {
          throw e;
        }
      }
    };
  }

  static Guard annotated(Consumer<Runnable> method) {
    return refusingWith(LockBusyException.class, method);
  }

  /** Calls from another thread, so that no library takes the call for a re-entry. */
  default boolean getsIn() {
    AtomicBoolean ran = new AtomicBoolean();
    return supplyAsync(
            () -> {
              runIfFree(() -> ran.set(true));
              return ran.get();
            },
            call -> new Thread(call).start())
        .join();
  }

  /** Runs the body under the lock, which must be free. */
  default void holding(Runnable body) {
    AtomicBoolean ran = new AtomicBoolean();
    runIfFree(
        () -> {
          ran.set(true);
          body.run();
        });
    assertThat(ran).as("the lock was free").isTrue();
  }

  static void assertExcludeEachOther(Guard one, Guard other) {
    one.holding(() -> assertThat(other.getsIn()).as("the second got in").isFalse());
    other.holding(() -> assertThat(one.getsIn()).as("the first got in").isFalse());
    assertThat(one.getsIn()).as("the lock was freed").isTrue();
  }

  static void assertBothRun(Guard one, Guard other) {
    one.holding(() -> assertThat(other.getsIn()).isTrue());
    other.holding(() -> assertThat(one.getsIn()).isTrue());
  }
}
