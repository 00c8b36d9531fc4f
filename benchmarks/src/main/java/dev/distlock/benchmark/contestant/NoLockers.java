package dev.distlock.benchmark.contestant;

/** Takes no lock, to show that the exclusion check can fail. */
class NoLockers implements Lockers {
  @Override
  public Locker locker(Style style) {
    return (id, body) -> body.run();
  }
}
