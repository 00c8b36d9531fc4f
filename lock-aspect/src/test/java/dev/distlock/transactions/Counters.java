package dev.distlock.transactions;

/** Reads a counter and writes it back, which loses updates unless callers exclude each other. */
interface Counters {
  void increment(String id);
}
