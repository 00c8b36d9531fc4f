package dev.distlock.benchmark.race;

/** What lies between a contestant and Redis. */
public enum Network {
  LOOPBACK("loopback"),
  DELAYED("1ms");

  private final String label;

  Network(String label) {
    this.label = label;
  }

  @Override
  public String toString() {
    return label;
  }
}
