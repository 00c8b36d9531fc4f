package com.example;

import java.util.concurrent.Callable;
import org.springframework.context.ApplicationContext;

/** Checks made on two running nodes. The other node's endpoint has write access. */
public interface Checks {

  void run(ApplicationContext node, ApplicationContext other) throws Exception;

  static void check(String claim, boolean holds) {
    if (!holds) {
      throw new AssertionError("Not true: " + claim);
    }
    System.out.println("  ok: " + claim);
  }

  static boolean fails(Class<? extends Exception> expected, Runnable call) {
    try {
      call.run();
      return false;
    } catch (RuntimeException e) {
      if (expected.isInstance(e)) {
        return true;
      }
      throw e;
    }
  }

  static void await(String claim, Callable<Boolean> condition) throws Exception {
    long giveUpAt = System.nanoTime() + 30_000_000_000L;
    while (!condition.call()) {
      if (System.nanoTime() > giveUpAt) {
        throw new AssertionError("Never true: " + claim);
      }
      Thread.sleep(2);
    }
  }
}
