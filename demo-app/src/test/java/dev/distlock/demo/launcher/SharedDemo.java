package dev.distlock.demo.launcher;

import java.util.Properties;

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
}
