package dev.distlock.simulation;

import static dev.distlock.simulation.Timeline.MS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.distlock.internal.redis.client.Address;
import dev.distlock.internal.redis.client.ClusterNode;
import dev.distlock.internal.redis.client.Deployment;
import dev.distlock.internal.redis.client.RedisDriver;
import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.client.SlotMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.luaj.vm2.LuaError;

/** One node's connections. Each keeps its order, and is dead once it has lost a message. */
final class ModelDriver implements RedisDriver {
  private final ModelDeployment deployment;
  private final Deployment described;
  private final Timeline time;
  private final Dice dice;
  private final NodeClock clock;
  private final Verdict verdict;
  private Predicate<@Nullable ModelServer> unreachable = server -> false;
  private long cutUntil;
  private final List<Link> links = new ArrayList<>();

  /** The percentage of messages that are delayed. */
  int slow;

  ModelDriver(ModelDeployment deployment, Dice dice, NodeClock clock, Verdict verdict) {
    this.deployment = deployment;
    this.described = deployment.describe();
    this.time = deployment.time;
    this.dice = dice;
    this.clock = clock;
    this.verdict = verdict;
  }

  /** Drops what goes to the chosen servers; null stands for a sentinel. */
  void cut(Predicate<@Nullable ModelServer> which, long nanos) {
    unreachable = which;
    cutUntil = time.now() + nanos;
  }

  void dropConnections() {
    links.forEach(Link::close);
    links.clear();
  }

  boolean isCut() {
    return time.now() < cutUntil;
  }

  @Override
  public Deployment deployment() {
    return described;
  }

  @Override
  public boolean isDirect() {
    return true;
  }

  @Override
  public CompletableFuture<RedisLink> connect(Address address) {
    Link link =
        new Link(address, address.host().equals("sentinel") ? null : deployment.at(address));
    links.removeIf(old -> !old.open);
    links.add(link);
    CompletableFuture<RedisLink> connected = link.exchange(() -> link);
    clock.at(
        clock.now() + 2_000 * MS,
        () -> connected.completeExceptionally(new IllegalStateException("connect timed out")));
    return connected;
  }

  @Override
  public void close() {}

  private final class Link implements RedisLink {
    final Address address;
    final @Nullable ModelServer server;
    final Deque<Runnable> inbox = new ArrayDeque<>();
    final List<CompletableFuture<?>> unanswered = new ArrayList<>();
    boolean open = true;
    boolean dead;
    long lastRequestAt;
    long lastReplyAt;

    Link(Address address, @Nullable ModelServer server) {
      this.address = address;
      this.server = server;
    }

    <T> CompletableFuture<T> exchange(Supplier<T> command) {
      CompletableFuture<T> answer = new CompletableFuture<>();
      unanswered.removeIf(CompletableFuture::isDone);
      unanswered.add(answer);
      if (!open) {
        close();
      } else if (passes()) {
        lastRequestAt = Math.max(lastRequestAt, time.now() + delay());
        time.at(lastRequestAt, () -> reply(serve(command, answer)));
      }
      return answer;
    }

    private <T> Runnable serve(Supplier<T> command, CompletableFuture<T> answer) {
      if (server != null && !server.alive && !server.demoted) {
        return this::close;
      }
      try {
        T result = command.get();
        return () -> answer.complete(result);
      } catch (IllegalStateException refused) {
        return () -> answer.completeExceptionally(refused);
      } catch (LuaError bug) {
        verdict.require(false, "no script fails", bug);
        return this::close;
      }
    }

    void reply(Runnable arrival) {
      if (passes()) {
        lastReplyAt = Math.max(lastReplyAt, time.now() + delay());
        time.at(lastReplyAt, () -> enqueue(arrival));
      }
    }

    private boolean passes() {
      dead |= isCut() && unreachable.test(server);
      return !dead;
    }

    private long delay() {
      return Math.max(MS / 20, dice.upTo(dice.percent(slow) ? dice.oneOf(40, 300, 2_000) : 1));
    }

    @Override
    public boolean canSendAtOnce() {
      return true;
    }

    @Override
    public Executor thread() {
      return this::enqueue;
    }

    private void enqueue(Runnable task) {
      inbox.add(task);
      time.after(0, () -> clock.run(() -> inbox.remove().run()));
    }

    @Override
    public CompletableFuture<List<Object>> eval(
        String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
      return exchange(
          () -> {
            if (requireNonNull(server).demoted) {
              throw new IllegalStateException("MOVED 0 elsewhere");
            }
            List<Object> reply = server.eval(script, byDigest, keys, args);
            time.trace("  ", server, new Words(args), "->", new Words(reply));
            for (Object element : reply) {
              verdict.require(
                  !RedisLink.text(element).contains("attempt to"),
                  "no script fails",
                  new Words(reply));
            }
            return reply;
          });
    }

    /** The one other command is the question to a sentinel. */
    @Override
    public CompletableFuture<List<Object>> send(String command, List<byte[]> words) {
      return exchange(() -> deployment.namedBySentinel(address.port()))
          .thenApply(named -> List.of(named.host(), "" + named.port()));
    }

    @Override
    public CompletableFuture<List<ClusterNode>> clusterNodes() {
      return exchange(() -> deployment.slotsAccordingTo(requireNonNull(server)))
          .thenApply(
              map -> map.nodes().stream().map(node -> lineOf(node, map)).collect(joining("\n")))
          .thenApply(ClusterNode::parseAll);
    }

    private static String lineOf(Address node, SlotMap map) {
      return "id "
          + node.host()
          + ":"
          + node.port()
          + "@0 master - 0 0 1 connected"
          + map.ranges().stream()
              .filter(range -> range.primary().equals(node))
              .map(range -> " " + range.first() + "-" + range.last())
              .collect(joining());
    }

    @Override
    public CompletableFuture<?> subscribe(byte[] channel, Consumer<byte[]> listener) {
      deployment.subscribe(
          (from, words) -> {
            boolean reaches = from.equals(server) || deployment.kind == Deployment.Kind.CLUSTER;
            if (reaches && open && words.get(0).equals(new String(channel, UTF_8))) {
              reply(() -> listener.accept(words.get(1).getBytes(UTF_8)));
            }
          });
      return CompletableFuture.completedFuture(true);
    }

    @Override
    public boolean isOpen() {
      return open;
    }

    @Override
    public void close() {
      open = false;
      enqueue(
          () ->
              List.copyOf(unanswered)
                  .forEach(
                      answer ->
                          answer.completeExceptionally(
                              new IllegalStateException("connection closed"))));
    }
  }

  private record Words(List<?> words) {
    @Override
    public String toString() {
      return words.stream().map(RedisLink::text).collect(joining("|"));
    }
  }
}
