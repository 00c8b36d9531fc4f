package dev.distlock.benchmark.fault.service;

/** What a caller does around its locked deposit. */
public enum Request {
  /** Nothing: the lock is outside the transaction, as every library would have it. */
  PLAIN,
  /** Begins a transaction first, and works on in it afterwards. */
  IN_TRANSACTION,
  /** Loads the account first, in a persistence context that lasts as under open-in-view. */
  AFTER_READING
}
