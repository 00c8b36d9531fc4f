package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import dev.distlock.DistributedLocks;
import dev.distlock.test.AutoConfigureDistributedLocks;
import dev.distlock.test.TestLocks;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** What the transaction of a {@code @DataJpaTest} does to locks, and the manual's way round it. */
@Tag("matrix")
@DataJpaTest
@AutoConfigureDistributedLocks
@DirtiesContext
class TestTransactionTest extends SliceSamples {
  @Autowired TestLocks locks;

  @AfterEach
  void resetLocks() {
    locks.reset();
  }

  @Test
  void laterCallsReenterAKeyThatTheTestsTransactionKeeps() {
    assertThat(orders.submit(1)).isEqualTo("accepted");
    assertThat(orders.submit(1)).isEqualTo("accepted");

    locks.makeBusy("submit:1");
    assertThat(orders.submit(1)).isEqualTo("accepted");
  }

  @Test
  @Transactional(propagation = Propagation.NOT_SUPPORTED)
  void withoutThatTransactionAKeyThatWasUsedCanBeMadeBusy() {
    assertThat(orders.submit(2)).isEqualTo("accepted");
    locks.reset(); // ends the minimum hold, so that only makeBusy can refuse the next call

    locks.makeBusy("submit:2");
    assertThat(orders.submit(2)).isEqualTo("already submitted");
  }

  @Configuration
  @AutoConfigurationPackage
  static class Application {
    @Bean
    Samples samples(JdbcTemplate jdbc, DistributedLocks locks) {
      return new Samples(mock(Samples.Orders.class), jdbc, locks);
    }
  }
}
