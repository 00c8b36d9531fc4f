package dev.distlock.demo.launcher;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import org.awaitility.core.ConditionFactory;

final class Patience {

  private Patience() {}

  /** Long enough for JVMs to start on a busy machine. */
  static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(50));
  }
}
