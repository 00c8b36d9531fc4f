package dev.distlock.benchmark.load;

/** Which Redis a workload talks to, and with which Spring driver. */
public enum Topology {
  STANDALONE,
  JEDIS,
  CLUSTER,
  REPLICATED;

  /** Whether clients use one address only, so that a proxy can stand in front of it. */
  public boolean hasOneAddress() {
    return this == STANDALONE || this == JEDIS;
  }
}
