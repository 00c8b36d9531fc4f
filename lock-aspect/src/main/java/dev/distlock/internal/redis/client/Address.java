package dev.distlock.internal.redis.client;

/** Where a server is. */
public record Address(String host, int port) {
  /** Whatever the application's settings name, which only the driver needs to understand. */
  public static final Address CONFIGURED = new Address("the configured address", 0);

  @Override
  public String toString() {
    return port == 0 ? host : host + ":" + port;
  }
}
