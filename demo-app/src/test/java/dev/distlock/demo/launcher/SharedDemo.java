package dev.distlock.demo.launcher;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Properties;
import org.awaitility.core.ConditionFactory;

/** One demo at its defaults for all the tests. Each test leaves it idle, with every seller up. */
final class SharedDemo {

  static final Demo DEMO = start();

  private SharedDemo() {}

  private static Demo start() {
    Demo demo = Demo.start(Options.from(new Properties()), Cleanup.atExit());
    demo.page().open();
    return demo;
  }

  static String sellerAddress(int index) {
    return DEMO.fleet().sellers().get(index).view().address();
  }

  static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(2)).pollInterval(Duration.ofMillis(50));
  }
}
