package dev.distlock.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.verify;

import dev.distlock.LockBusyException;
import dev.distlock.LockLostException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.util.AopTestUtils;

/** The samples of docs/recipes.md, which each subclass runs in a slice. */
abstract class TestingSamples {
  @Autowired TestLocks locks;

  @AfterEach
  void resetLocks() {
    locks.reset();
  }

  @Test
  void busyOrderIsNotShipped() {
    locks.makeBusy("order:42");

    assertThatThrownBy(() -> orders.ship("42")).isInstanceOf(LockBusyException.class);
  }

  @Test
  void lossDuringTheWorkIsReported() {
    assertThatThrownBy(() -> orders.process("42", () -> locks.lose("order:42")))
        .isInstanceOf(LockLostException.class);
  }

  @MockitoSpyBean Orders orders;

  @Test
  void spyIsStubbedBehindItsProxy() {
    Orders spy = AopTestUtils.getUltimateTargetObject(orders);
    doReturn("stubbed").when(spy).ship(any());

    assertThat(orders.ship("42")).isEqualTo("stubbed");
    verify(spy).ship(any());
  }
}
