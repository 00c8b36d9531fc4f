package dev.distlock.demo.launcher;

import java.util.concurrent.CountDownLatch;
import org.springframework.boot.logging.LogLevel;
import org.springframework.boot.logging.LoggingSystem;

/** The demo command. Exits with 1 if the locked sale was not exact, and 2 if it could not run. */
public final class DemoMain {

  private DemoMain() {}

  public static void main(String[] args) throws InterruptedException {
    LoggingSystem.get(DemoMain.class.getClassLoader()).setLogLevel(null, LogLevel.OFF);
    Cleanup cleanup = Cleanup.atExit();
    // An exit of its own, or Maven would bury the message under its report of a failed goal.
    try {
      System.exit(run(Options.from(System.getProperties()), cleanup));
    } catch (RuntimeException e) {
      // After Ctrl-C, whatever was under way fails, and that is no news.
      if (!cleanup.isClosed()) {
        report(e);
      }
      System.exit(2);
    }
  }

  private static void report(RuntimeException e) {
    if (e instanceof DemoException) {
      System.err.println(e.getMessage());
    } else {
      e.printStackTrace();
    }
  }

  private static int run(Options options, Cleanup cleanup) throws InterruptedException {
    System.out.printf("Starting %d sellers, each in its own JVM...%n", options.sellers());
    Demo demo = Demo.start(options, cleanup);
    System.out.printf("  Redis     %s%n", demo.redis());
    System.out.printf("  Database  %s%n", demo.database());
    for (Seller seller : demo.fleet().sellers()) {
      System.out.printf("  %s  %s%n", seller.name(), seller.view().address());
    }

    System.out.printf("%n%d buyers rush for %d units.%n", Plan.BUYERS, Plan.UNITS);
    compare(demo, "Without the lock:", false);
    Outcome locked = compare(demo, "With the lock:", true);
    if (!options.exit()) {
      demo.page().open();
      System.out.printf("%nWatch it live at %s (Ctrl-C stops everything)%n", demo.page().address());
      new CountDownLatch(1).await();
    }
    return locked.verdict() == Outcome.Verdict.EXACT ? 0 : 1;
  }

  private static Outcome compare(Demo demo, String label, boolean locked) {
    Outcome outcome = demo.rushes().start(Plan.standard(locked)).join();
    System.out.printf("  %-18s %s%n", label, outcome.summary());
    return outcome;
  }
}
