package dev.distlock.transactions;

/** The body of a method under test. */
interface Work {
  void run() throws Exception;
}
