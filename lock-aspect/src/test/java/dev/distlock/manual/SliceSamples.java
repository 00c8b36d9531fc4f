package dev.distlock.manual;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** The manual's advice for a slice that runs each test in a transaction. */
abstract class SliceSamples {
  @Autowired Samples orders;

  @Test
  @Transactional(propagation = Propagation.NOT_SUPPORTED)
  void secondSubmitIsRefused() {
    assertThat(orders.submit(42)).isEqualTo("accepted");
    assertThat(orders.submit(42)).isEqualTo("already submitted");
  }
}
