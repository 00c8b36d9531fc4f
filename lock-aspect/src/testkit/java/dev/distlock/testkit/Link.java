package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.Arrays;
import java.util.function.Consumer;

/** One client's connection through a {@link FaultProxy}. */
final class Link {
  private final Socket client;
  private final Socket server = new Socket();
  private final Traps traps;
  private final Consumer<Link> onGreeting;
  private final Consumer<Link> onClose;
  private volatile boolean blackHoled;
  private volatile boolean cutOnReply;
  private volatile String greeting = "";

  Link(Socket client, Traps traps, Consumer<Link> onGreeting, Consumer<Link> onClose) {
    this.onGreeting = onGreeting;
    this.client = client;
    this.traps = traps;
    this.onClose = onClose;
  }

  void connect(int port, DelayLine requests, DelayLine replies) throws IOException {
    try {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      server.connect(Ports.address(port));
    } catch (IOException e) {
      close();
      throw e;
    }
    pump(client, bytes -> onRequest(bytes, requests), () -> requests.submit(this::close));
    pump(server, bytes -> onReply(bytes, replies), () -> replies.submit(this::cut));
  }

  void blackHole() {
    blackHoled = true;
  }

  /** The first request, in which a client gives its name; empty until that has come. */
  String greeting() {
    return greeting;
  }

  boolean isBlackHoled() {
    return blackHoled;
  }

  /** The server's side closes only after the requests already on their way have reached it. */
  void cut() {
    Unchecked.run(client::close);
    if (blackHoled) {
      close();
    }
  }

  void close() {
    Unchecked.run(client::close);
    Unchecked.run(server::close);
    onClose.accept(this);
  }

  private void onRequest(byte[] bytes, DelayLine line) {
    if (greeting.isEmpty()) {
      greeting = new String(bytes, UTF_8);
      onGreeting.accept(this);
      if (blackHoled) {
        return;
      }
    }
    Trap trap = traps.springOn(bytes);
    if (trap != null) {
      switch (trap.effect()) {
        case HOLD -> trap.awaitDelivery();
        case DROP_REPLY -> cutOnReply = true;
        case BLACK_HOLE_REPLY -> blackHole();
      }
    }
    line.submit(() -> write(server, bytes));
  }

  private void onReply(byte[] bytes, DelayLine line) {
    if (cutOnReply) {
      cut();
    } else {
      line.submit(() -> write(client, bytes));
    }
  }

  private void pump(Socket from, Consumer<byte[]> onBytes, Runnable onEnd) {
    Runnable task =
        () -> {
          read(from, onBytes);
          if (!blackHoled) {
            onEnd.run();
          }
        };
    Daemons.create("proxy-pump", task).start();
  }

  private void read(Socket from, Consumer<byte[]> onBytes) {
    byte[] buffer = new byte[64 * 1024];
    try {
      InputStream in = from.getInputStream();
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        if (!blackHoled) {
          onBytes.accept(Arrays.copyOf(buffer, count));
        }
      }
    } catch (IOException e) {
      // A reset ends the stream as a close does.
    }
  }

  private static void write(Socket to, byte[] bytes) {
    try {
      to.getOutputStream().write(bytes);
    } catch (IOException e) {
      // The pump that reads from this socket sees the same failure, and ends the link.
    }
  }
}
