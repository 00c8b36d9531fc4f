package dev.distlock.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.verifyNoInteractions;

import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@SpringBootTest(classes = Orders.class, webEnvironment = SpringBootTest.WebEnvironment.NONE)
@AutoConfigureDistributedLocks
@DirtiesContext
class MockedLocksTest {

  @MockitoBean DistributedLocks mocked;
  @Autowired Orders orders;
  @Autowired TestLocks locks;

  @Test
  void annotatedMethodsStillLock() {
    locks.makeBusy("order:1");

    assertThatThrownBy(() -> orders.ship("1")).isInstanceOf(LockBusyException.class);
    assertThat(orders.ship("2")).isEqualTo("shipped");
    verifyNoInteractions(mocked);
  }
}
