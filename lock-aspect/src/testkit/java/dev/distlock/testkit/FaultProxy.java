package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** A loopback TCP proxy that delays, cuts and loses traffic on command. */
public final class FaultProxy implements AutoCloseable {
  private enum Admission {
    ACCEPT,
    REFUSE,
    BLACK_HOLE
  }

  private final ServerSocket listener;
  private final Set<Link> links = ConcurrentHashMap.newKeySet();
  private final Traps traps = new Traps();
  private final DelayLine requests = new DelayLine();
  private final DelayLine replies = new DelayLine();
  private volatile Consumer<Link> partition = link -> {};
  private volatile int targetPort;
  private volatile Admission admission = Admission.ACCEPT;

  private FaultProxy(int targetPort) throws IOException {
    this.targetPort = targetPort;
    listener = new ServerSocket();
    listener.bind(Ports.address(0), 1_024);
  }

  /** Starts a proxy to a loopback port. It passes everything until told otherwise. */
  public static FaultProxy start(int targetPort) {
    FaultProxy proxy = Unchecked.get(() -> new FaultProxy(targetPort));
    Daemons.create("proxy-accept", proxy::acceptAll).start();
    return proxy;
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** The settings that send an application through this proxy. */
  public Map<String, String> springProperties() {
    return Map.of(
        "spring.data.redis.host", Ports.HOST, "spring.data.redis.port", Integer.toString(port()));
  }

  /** Adds this much to each round trip, half in each direction. Pipelined requests overlap. */
  public void delay(Duration roundTrip) {
    requests.delay(roundTrip.dividedBy(2));
    replies.delay(roundTrip.dividedBy(2));
  }

  /** Sends new connections to another loopback port, as a failover by DNS does. */
  public void redirect(int port) {
    targetPort = port;
  }

  /** Closes every client's connection. Clients may connect again. */
  public void cutConnections() {
    links.forEach(Link::cut);
  }

  /** Leaves the present connections half-open: nothing passes, and neither end is told. */
  public void blackHoleExisting() {
    links.forEach(Link::blackHole);
  }

  /** Accepts new connections and never answers them. */
  public void blackHoleNew() {
    admission = Admission.BLACK_HOLE;
  }

  /** Closes new connections as soon as they are made. */
  public void refuseNew() {
    admission = Admission.REFUSE;
  }

  /**
   * Cuts the server off from every client, now and from now on, but those that give this name.
   *
   * @param silently whether packets are dropped; otherwise connections are closed
   */
  public void partition(String clientNameInside, boolean silently) {
    partition =
        link -> {
          if (!link.greeting().isEmpty() && !link.greeting().contains(clientNameInside)) {
            link.blackHole();
            if (!silently) {
              link.close();
            }
          }
        };
    links.forEach(partition);
  }

  /** Delivers the next request that contains the text, then cuts its connection for a reply. */
  public Trap dropReplyTo(String text) {
    return dropReplyTo(text.getBytes(UTF_8));
  }

  public Trap dropReplyTo(byte[] bytes) {
    return traps.set(bytes, Trap.Effect.DROP_REPLY);
  }

  /** Delivers the next request that contains the text, and leaves its connection half-open. */
  public Trap blackHoleReplyTo(String text) {
    return traps.set(text.getBytes(UTF_8), Trap.Effect.BLACK_HOLE_REPLY);
  }

  /**
   * Holds back the next request that contains the text, and all behind it on its connection, until
   * {@link Trap#deliver()}. It is delivered even if its client has gone by then.
   */
  public Trap holdRequest(String text) {
    return holdRequest(text.getBytes(UTF_8));
  }

  public Trap holdRequest(byte[] bytes) {
    return traps.set(bytes, Trap.Effect.HOLD);
  }

  /**
   * Ends every fault and the delay, and delivers held requests. Half-open connections are cut,
   * since they have lost bytes.
   */
  public void heal() {
    admission = Admission.ACCEPT;
    partition = link -> {};
    delay(Duration.ZERO);
    traps.clear();
    links.stream().filter(Link::isBlackHoled).forEach(Link::close);
  }

  @Override
  public synchronized void close() {
    Unchecked.run(listener::close);
    links.forEach(Link::close);
    traps.clear();
    requests.close();
    replies.close();
  }

  private void acceptAll() {
    while (!listener.isClosed()) {
      try {
        admit(listener.accept());
      } catch (IOException e) {
        // The proxy was closed, or the target is down and the client has been turned away.
      }
    }
  }

  private synchronized void admit(Socket client) throws IOException {
    Admission now = admission;
    if (now == Admission.REFUSE || listener.isClosed()) {
      client.close();
      return;
    }
    Link link = new Link(client, traps, greeted -> partition.accept(greeted), links::remove);
    links.add(link);
    if (now == Admission.BLACK_HOLE) {
      link.blackHole();
    } else {
      link.connect(targetPort, requests, replies);
    }
  }
}
