package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockLostException;
import dev.distlock.async.LockedApp;
import dev.distlock.support.LockNode;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the recipe for retrying a busy lock promises, on either retry library. */
abstract class RetryContract {

  /** Counts how often the recipe's body has run. */
  static class Shipments {
    final AtomicInteger count = new AtomicInteger();
    volatile Runnable meanwhile = () -> {};

    void ship(long unused) {
      count.incrementAndGet();
      meanwhile.run();
    }
  }

  private static final AtomicLong ORDERS = new AtomicLong();

  final LockedApp app;
  final long order = ORDERS.incrementAndGet();
  final String key = "order:" + order;
  final Shipments shipments;

  RetryContract(LockedApp app) {
    this.app = app;
    shipments = app.bean(Shipments.class);
    shipments.count.set(0);
    shipments.meanwhile = () -> {};
  }

  /** Calls the recipe's method. */
  abstract void ship();

  /** Has the retry library run the action after each attempt that fails. */
  abstract void afterEachFailure(Runnable action);

  @AfterEach
  void stopListening() {
    afterEachFailure(() -> {});
  }

  @Test
  void busyLockIsRetriedAndTheBodyRunsOnce() {
    app.occupy(key);
    AtomicInteger refusals = new AtomicInteger();
    afterEachFailure(
        () -> {
          refusals.incrementAndGet();
          app.delete(key);
        });

    ship();

    assertThat(refusals).hasValue(1);
    assertThat(shipments.count).hasValue(1);
  }

  @Test
  void finishedBodyIsNotRepeatedAfterALoss() {
    shipments.meanwhile = () -> app.delete(key);

    assertThatThrownBy(this::ship).isInstanceOf(LockLostException.class);

    assertThat(shipments.count).hasValue(1);
  }

  static void assertRefusedAtStartUp(String fix, Class<?>... beans) {
    assertThatThrownBy(() -> LockNode.start(LockNode.LOCAL, beans).close())
        .hasStackTraceContaining("its @Retryable would run it again after a LockLostException")
        .hasStackTraceContaining(fix);
  }
}
