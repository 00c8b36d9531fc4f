package dev.distlock.benchmark.contestant;

/** One node's client of one lock library. */
public interface Lockers {
  Locker locker(Style style);
}
