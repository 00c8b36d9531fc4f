package dev.distlock.testkit;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;

/** Loopback ports for servers that cannot pick their own. */
public final class Ports {
  /** The only address on which the kit listens. */
  public static final String HOST = "127.0.0.1";

  private static final int CLUSTER_BUS_OFFSET = 10_000;

  private Ports() {}

  /**
   * A port that is free now, as is its Cluster bus port. Both lie below the range of outgoing
   * connections, so that none of those takes the port of a server that is being restarted.
   */
  public static int free() {
    return ThreadLocalRandom.current()
        .ints(1_000, 12_000, 22_000)
        .filter(port -> isFree(port) && isFree(port + CLUSTER_BUS_OFFSET))
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("Cannot listen on " + HOST));
  }

  @SuppressWarnings("AddressSelection") // A literal has one address.
  static InetSocketAddress address(int port) {
    return new InetSocketAddress(HOST, port);
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket()) {
      socket.bind(address(port));
      return true;
    } catch (IOException taken) {
      return false;
    }
  }
}
