package dev.distlock.internal.redis.client;

import java.util.List;

/**
 * How the application's settings name the primaries.
 *
 * @param seeds whom to ask first where the primaries are: the sentinels, or some nodes of the
 *     cluster
 * @param primaryName what the sentinels call the primary, or the host of a plain address; empty if
 *     that is not known
 */
public record Deployment(Kind kind, List<Address> seeds, String primaryName) {
  public static final Deployment ONE_ADDRESS = new Deployment(Kind.ADDRESS, List.of(), "");

  /** Who knows where a primary is. */
  public enum Kind {
    ADDRESS,
    SENTINEL,
    CLUSTER
  }
}
