package dev.distlock.test;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.support.LockNode;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.context.annotation.Bean;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;

/** In the one slice that has the same name in Boot 3 and Boot 4. */
@JsonTest
@AutoConfigureDistributedLocks
@ContextConfiguration(classes = Orders.class)
@DirtiesContext
class TestLocksTest extends TestingSamples {

  @Autowired DistributedLocks handles;

  @Test
  void onlyTheBusyKeyIsRefusedAndItsWaiterGoesOnAfterAReset() throws Exception {
    locks.makeBusy("order:1");
    CompletableFuture<String> waiter = orders.queue("1").toFuture();

    assertThat(orders.ship("2")).isEqualTo("shipped");
    assertThat(waiter).isNotDone();
    locks.reset();
    assertThat(waiter.get(20, SECONDS)).isEqualTo("queued");
  }

  @Test
  void outageFailsEvenAWaitingCallAndEndsAtAReset() {
    locks.makeUnavailable();
    assertThatThrownBy(() -> orders.queue("1").block())
        .isInstanceOf(LockUnavailableException.class);

    locks.reset();
    assertThat(orders.ship("1")).isEqualTo("shipped");
  }

  @Test
  void lossIsSeenAtOnceAndFreesTheKey() {
    LockHandle handle = handles.tryAcquire("order:1").orElseThrow();

    locks.lose("order:1");

    assertThat(handle.isHeld()).isFalse();
    assertThatThrownBy(handle::close).isInstanceOf(LockLostException.class);
    assertThat(orders.ship("1")).isEqualTo("shipped");
  }

  @Test
  void lossFailsAFuture() {
    var work = new CompletableFuture<String>();
    CompletableFuture<String> result = orders.await("1", work);

    locks.lose("order:1");
    work.complete("done");

    assertThatThrownBy(result::join).hasCauseInstanceOf(LockLostException.class);
  }

  @Test
  void losingAKeyThatNobodyHoldsIsAMistake() {
    assertThatThrownBy(() -> locks.lose("ordre:1"))
        .hasMessageContainingAll("Nobody holds", "ordre:1");
  }

  @Test
  void resetEndsAMinimumHoldButNoHold() {
    orders.report();
    assertThatThrownBy(orders::report).isInstanceOf(LockBusyException.class);

    try (LockHandle held = handles.tryAcquire("order:1").orElseThrow()) {
      locks.reset();
      orders.report();
      assertThat(held.isHeld()).isTrue();
    }
  }

  @Test
  void storeMayBeSpelledLoosely() {
    try (LockNode node = LockNode.start(Map.of("distributed-lock.store", " LOCAL "))) {
      assertThat(node.context().getBeanNamesForType(TestLocks.class)).hasSize(1);
    }
  }

  /** Client libraries have types of this name, and their beans replace Spring's. */
  static class Environment {}

  static class OwnEnvironment {
    @Bean
    Environment environment() {
      return new Environment();
    }
  }

  @Test
  void applicationMayHaveABeanCalledEnvironment() {
    try (LockNode node = LockNode.start(LockNode.LOCAL, OwnEnvironment.class)) {
      assertThat(node.context().getBeanNamesForType(TestLocks.class)).hasSize(1);
    }
  }
}
