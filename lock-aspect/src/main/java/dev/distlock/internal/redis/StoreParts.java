package dev.distlock.internal.redis;

import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.Deployment;
import dev.distlock.internal.redis.client.Location;
import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.recovery.LeaseRecords;
import dev.distlock.internal.store.Clock;
import java.time.Duration;

/** What all the shards of one store share. */
final class StoreParts {
  private final String node;
  private final RedisSettings settings;
  private final RedisDriver driver;
  private final Deployment deployment;
  private final KeyLayout layout;
  private final Clock clock;
  private final LeaseRecords leases;
  private final CallbackGuard guard = new CallbackGuard();

  StoreParts(
      String node, RedisSettings settings, RedisDriver driver, Clock clock, LeaseRecords leases) {
    this.node = node;
    this.settings = settings;
    this.driver = driver;
    this.deployment = driver.deployment();
    this.layout = new KeyLayout(settings.keyPrefix(), deployment.kind() == Deployment.Kind.CLUSTER);
    this.clock = clock;
    this.leases = leases;
  }

  /** Returns this node's name, {@code pid@host:random}. */
  String node() {
    return node;
  }

  RedisSettings settings() {
    return settings;
  }

  RedisDriver driver() {
    return driver;
  }

  Deployment deployment() {
    return deployment;
  }

  /** Returns how to name a server to an operator. The name has no credentials. */
  String nameOf(Address server) {
    return server.equals(Address.CONFIGURED)
        ? driver.location().map(Location::toString).orElseGet(server::toString)
        : server.toString();
  }

  Duration dnsLag() {
    return DnsLag.of(deployment, settings.dnsLag());
  }

  KeyLayout layout() {
    return layout;
  }

  Clock clock() {
    return clock;
  }

  LeaseRecords leases() {
    return leases;
  }

  CallbackGuard guard() {
    return guard;
  }

  long now() {
    return clock.now();
  }
}
