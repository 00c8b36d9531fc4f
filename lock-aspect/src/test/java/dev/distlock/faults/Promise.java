package dev.distlock.faults;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.awaitility.core.ThrowingRunnable;

/**
 * The guarantees that name a time. Each is checked with a second to spare for a busy machine; what
 * breaks one costs a lease or a driver's timeout, which are 30 s and more.
 */
public enum Promise {
  LOSS_IS_TOLD(1_500),
  ACQUIRING_ENDS(2_000),
  RECOVERY(2_000),
  LINE_MOVES(3_000);

  private final Duration limit;

  Promise(long millis) {
    limit = Duration.ofMillis(millis).plusSeconds(1);
  }

  /** Asserts that the assertion, tried again and again from now on, passes in time. */
  public void isKept(ThrowingRunnable assertion) {
    isKeptBy(() -> eventually().ignoreExceptions().untilAsserted(assertion));
  }

  /** Asserts that the action, run once, ends in time. */
  public void isKeptBy(Runnable action) {
    long start = System.nanoTime();
    action.run();
    assertThat(Duration.ofNanos(System.nanoTime() - start)).as(name()).isLessThan(limit);
  }
}
