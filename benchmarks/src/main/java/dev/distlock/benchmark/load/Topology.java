package dev.distlock.benchmark.load;

/** Which Redis a workload talks to, and with which Spring driver. */
public enum Topology {
  STANDALONE,
  JEDIS,
  CLUSTER,
  REPLICATED,
  /** As managed services are set up, though far from its memory limit. */
  EVICTING
}
