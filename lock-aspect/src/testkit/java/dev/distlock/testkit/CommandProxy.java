package dev.distlock.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Imitates a managed service's proxy: it may answer, change or route each command. RESP2 only. */
public final class CommandProxy implements RedisDeployment {
  /** What to do with a command, whose words are Latin-1 text. */
  public interface Rule {
    /** Returns the reply in RESP. */
    String apply(List<String> words, Servers servers) throws IOException;
  }

  /** One client's connections to the servers behind the proxy. */
  public interface Servers {
    String send(RedisServer server, List<String> words) throws IOException;
  }

  private final ServerSocket listener = Unchecked.get(ServerSocket::new);
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicInteger connections = new AtomicInteger();
  private final Rule rule;

  public CommandProxy(Rule rule) {
    this.rule = rule;
    Unchecked.run(() -> listener.bind(Ports.address(0)));
    Daemons.create("command-proxy", this::acceptAll).start();
  }

  public static String bulk(String text) {
    return "$" + text.length() + "\r\n" + text + "\r\n";
  }

  /** Returns the keys of a script call, and none for any other command. */
  public static List<String> scriptKeys(List<String> words) {
    return words.get(0).startsWith("EVAL")
        ? words.subList(3, 3 + Integer.parseInt(words.get(2)))
        : List.of();
  }

  public int port() {
    return listener.getLocalPort();
  }

  /** Counts the connections that clients have made. */
  public int connections() {
    return connections.get();
  }

  @Override
  public Map<String, String> springProperties() {
    return Map.of("spring.data.redis.host", Ports.HOST, "spring.data.redis.port", "" + port());
  }

  private void acceptAll() {
    try {
      while (true) {
        Socket client = listener.accept();
        sockets.add(client);
        connections.incrementAndGet();
        Daemons.create("command-proxy-client", () -> serve(client)).start();
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private void serve(Socket client) {
    Map<RedisServer, Socket> behind = new HashMap<>();
    Servers servers =
        (server, words) -> {
          Socket socket = behind.computeIfAbsent(server, any -> new Socket());
          if (!socket.isConnected()) {
            socket.connect(Ports.address(server.port()));
          }
          write(
              socket,
              "*"
                  + words.size()
                  + "\r\n"
                  + words.stream().map(CommandProxy::bulk).collect(joining()));
          return read(new BufferedInputStream(socket.getInputStream()), new ArrayList<>());
        };
    try (client) {
      client.setTcpNoDelay(true);
      InputStream requests = new BufferedInputStream(client.getInputStream());
      while (true) {
        List<String> words = new ArrayList<>();
        read(requests, words);
        boolean refused = List.of("HELLO", "SUBSCRIBE").contains(words.get(0));
        write(
            client,
            refused
                ? "-ERR unknown command '" + words.get(0) + "'\r\n"
                : rule.apply(words, servers));
      }
    } catch (IOException ended) {
      behind.values().forEach(socket -> Unchecked.run(socket::close));
    }
  }

  private static void write(Socket to, String text) throws IOException {
    to.getOutputStream().write(text.getBytes(ISO_8859_1));
  }

  /** Returns one value as it came, and adds its strings to the list. */
  private static String read(InputStream in, List<String> strings) throws IOException {
    StringBuilder value = new StringBuilder();
    for (int next = 0; next != '\n'; value.append((char) next)) {
      next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
    }
    char type = value.charAt(0);
    int size = type == '$' || type == '*' ? Integer.parseInt(value.substring(1).strip()) : -1;
    if (type == '$' && size >= 0) {
      String text = new String(in.readNBytes(size + 2), ISO_8859_1);
      strings.add(text.substring(0, size));
      value.append(text);
    }
    for (int i = 0; type == '*' && i < size; i++) {
      value.append(read(in, strings));
    }
    return value.toString();
  }

  @Override
  public void close() {
    Unchecked.run(listener::close);
    sockets.forEach(socket -> Unchecked.run(socket::close));
  }
}
