package dev.distlock.transactions;

/** The body of a method under test. */
interface Work {
  void run() throws Exception;

  static void unchecked(Work work) {
    try {
      work.run();
    } catch (Exception e) {
      throw e instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(e);
    }
  }
}
