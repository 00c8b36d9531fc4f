package dev.distlock.benchmark.load;

/** Which Redis a workload talks to, and with which Spring driver. */
public enum Topology {
  STANDALONE,
  JEDIS,
  /** With a MariaDB that is as far away as Redis. */
  WITH_DATABASE,
  CLUSTER,
  /** This library's key prefix has a hash tag, which puts all its keys on one primary. */
  TAGGED_CLUSTER,
  REPLICATED,
  /** As managed services are set up, though far from its memory limit. */
  EVICTING;

  boolean isCluster() {
    return this == CLUSTER || this == TAGGED_CLUSTER;
  }
}
