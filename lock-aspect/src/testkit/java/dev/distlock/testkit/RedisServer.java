package dev.distlock.testkit;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One redis-server process on a free loopback port, without persistence.
 *
 * <p>The system property {@code distlock.redis-server} picks the program: a path, or {@code
 * embedded} for Redis 6.2 from the embedded-redis jar. The default is the one on PATH, if any.
 */
public final class RedisServer implements RedisDeployment {
  private static final int LAUNCH_ATTEMPTS = 5;
  private static final ClientResources RESOURCES =
      ClientResources.builder()
          .reconnectDelay(Delay.constant(Duration.ofMillis(50)))
          .threadFactoryProvider(pool -> task -> Daemons.create("redis-client", task))
          .build();

  private final Path directory;
  private final int port;
  private final List<String> args;
  private final RedisClient client = RedisClient.create(RESOURCES);
  private volatile OwnedProcess process;
  private volatile @Nullable FaultProxy proxy;
  private @Nullable StatefulRedisConnection<String, String> text;
  private @Nullable StatefulRedisConnection<byte[], byte[]> binary;

  private RedisServer(Path directory, int port, List<String> args, OwnedProcess process) {
    this.directory = directory;
    this.port = port;
    this.args = args;
    this.process = process;
  }

  /**
   * Starts a server and waits until it accepts connections.
   *
   * @param extraArgs one word each, as in {@code "--requirepass", "secret"}. For TLS, give {@code
   *     --tls-port} a port from {@link Ports#free()}; {@link #port()} stays in plain text.
   */
  public static RedisServer start(String... extraArgs) {
    return start("", List.of(extraArgs));
  }

  static RedisServer start(String config, List<String> args) {
    Path directory = Unchecked.get(() -> Files.createTempDirectory("distlock-redis-"));
    Unchecked.run(() -> Files.writeString(directory.resolve(RedisProcess.CONFIG_FILE), config));
    for (int attempt = 1; ; attempt++) {
      int port = Ports.free();
      try {
        return new RedisServer(directory, port, args, RedisProcess.launch(directory, port, args));
      } catch (RuntimeException e) {
        if (!(e instanceof RedisProcess.PortTakenException) || attempt == LAUNCH_ATTEMPTS) {
          RedisProcess.delete(directory);
          throw e;
        }
      }
    }
  }

  /** Puts a proxy in front, which the server announces as its address. Call before any use. */
  RedisServer behindProxy() {
    proxy = FaultProxy.start(port);
    commands().configSet("replica-announce-port", Integer.toString(publicPort()));
    return this;
  }

  /** The proxy through which all but {@link #commands()} reach this server. */
  public FaultProxy proxy() {
    return requireNonNull(proxy, "this server has no proxy");
  }

  /** The port that other servers know. */
  int publicPort() {
    FaultProxy front = proxy;
    return front == null ? port : front.port();
  }

  /** Starts a replica of this server, and waits until it acknowledges writes. */
  public RedisServer startReplica(String... extraArgs) {
    List<String> replicaArgs = new ArrayList<>(List.of(replicaArgs()));
    password().ifPresent(word -> replicaArgs.addAll(List.of("--masterauth", word)));
    replicaArgs.addAll(List.of(extraArgs));
    RedisServer replica = start("", replicaArgs);
    awaitReplica(replica);
    return replica;
  }

  String[] replicaArgs() {
    return new String[] {"--replicaof", Ports.HOST, Integer.toString(publicPort())};
  }

  /** A replica counts as online before it is sent writes, so this waits for one to arrive. */
  void awaitReplica(RedisServer replica) {
    Poll.until(
        replica + " follows " + this,
        () ->
            commands()
                .info("replication")
                .contains("port=" + replica.publicPort() + ",state=online"));
    commands().publish("testkit", "advance the replication offset");
    long offset = Long.parseLong(info("master_repl_offset"));
    Poll.until(
        replica + " has caught up",
        () -> Long.parseLong(replica.info("slave_repl_offset")) >= offset);
  }

  public int port() {
    return port;
  }

  /** {@code host:port}. */
  public String address() {
    return Ports.HOST + ":" + publicPort();
  }

  public long pid() {
    return process.process().pid();
  }

  public boolean isAlive() {
    return process.process().isAlive();
  }

  /** A shared connection as the default user, with the {@code --requirepass} password if any. */
  public synchronized RedisCommands<String, String> commands() {
    if (text == null) {
      text = client.connect(uri());
    }
    return text.sync();
  }

  /** Like {@link #commands()}, for keys and values that are not UTF-8. */
  public synchronized RedisCommands<byte[], byte[]> binaryCommands() {
    if (binary == null) {
      binary = client.connect(ByteArrayCodec.INSTANCE, uri());
    }
    return binary.sync();
  }

  StatefulRedisSentinelConnection<String, String> connectSentinel() {
    return client.connectSentinel(uri());
  }

  /** One field of {@code INFO}, such as {@code role}. */
  public String info(String field) {
    return commands()
        .info()
        .lines()
        .filter(line -> line.startsWith(field + ":"))
        .map(line -> line.substring(field.length() + 1))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(this + " has no INFO field " + field));
  }

  /** The CPU time that the server has used so far. */
  public double cpuSeconds() {
    return Double.parseDouble(info("used_cpu_user")) + Double.parseDouble(info("used_cpu_sys"));
  }

  @Override
  public Map<String, String> springProperties() {
    Map<String, String> properties = new HashMap<>();
    properties.put("spring.data.redis.host", Ports.HOST);
    properties.put("spring.data.redis.port", Integer.toString(port));
    password().ifPresent(word -> properties.put("spring.data.redis.password", word));
    return properties;
  }

  /** Stops the process where it is. Its connections stay open and go unanswered. */
  public void freeze() {
    process.pause();
  }

  /** Steps the wall clock, by whole seconds, of a server that has {@link SteppableClocks}. */
  public void stepClock(Duration step) {
    Unchecked.run(() -> SteppableClocks.step(directory, step));
  }

  public void thaw() {
    process.resume();
  }

  /** Kills the process, as a crash would. {@link #restart} brings it back. */
  public synchronized void kill() {
    // Closed first, so that the kit neither replays commands nor logs attempts to reconnect.
    if (text != null) {
      text.close();
      text = null;
    }
    if (binary != null) {
      binary.close();
      binary = null;
    }
    process.kill();
  }

  /**
   * Starts the server again, empty, on the same port, killing it first if it runs. Call {@link
   * #commands()} again afterwards.
   *
   * @param extraArgs added to the original arguments, for this run only
   */
  public synchronized void restart(String... extraArgs) {
    kill();
    List<String> allArgs = new ArrayList<>(args);
    allArgs.addAll(List.of("--replica-announce-port", Integer.toString(publicPort())));
    allArgs.addAll(List.of(extraArgs));
    process = RedisProcess.launch(directory, port, allArgs);
  }

  @Override
  public void close() {
    kill();
    Optional.ofNullable(proxy).ifPresent(FaultProxy::close);
    client.shutdown();
    RedisProcess.delete(directory);
  }

  @Override
  public String toString() {
    return "Redis at " + address();
  }

  private RedisURI uri() {
    RedisURI.Builder uri =
        RedisURI.Builder.redis(Ports.HOST, port).withTimeout(Duration.ofSeconds(10));
    password().ifPresent(word -> uri.withPassword(word.toCharArray()));
    return uri.build();
  }

  private Optional<String> password() {
    int option = args.indexOf("--requirepass");
    return option < 0 ? Optional.empty() : Optional.of(args.get(option + 1));
  }
}
