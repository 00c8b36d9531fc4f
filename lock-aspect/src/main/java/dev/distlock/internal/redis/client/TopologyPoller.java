package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;

import dev.distlock.internal.Futures;
import dev.distlock.internal.Text;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;

/** Asks sentinels or cluster nodes where the primaries are, over connections that it keeps. */
final class TopologyPoller {
  /** An answer, how many have given it so far, and whether that is over half of those asked. */
  record Tally(SlotMap answer, int votes, boolean majority) {}

  private final RedisDriver driver;
  private final Deployment deployment;
  private final Clock clock;
  private final Duration timeout;
  private final Map<Address, CompletableFuture<RedisLink>> links = new ConcurrentHashMap<>();

  TopologyPoller(RedisDriver driver, Clock clock, Duration timeout) {
    this.driver = driver;
    this.deployment = driver.deployment();
    this.clock = clock;
    this.timeout = timeout;
  }

  /**
   * Completes as soon as a majority agrees, or else with the commonest answer. Fails if nobody
   * answers.
   *
   * @param agreedOn the part of an answer that has to agree
   */
  CompletableFuture<Tally> poll(List<Address> whom, Function<SlotMap, Object> agreedOn) {
    CompletableFuture<Tally> result = new CompletableFuture<>();
    Map<Object, Integer> votes = new ConcurrentHashMap<>();
    List<Tally> tallies = new CopyOnWriteArrayList<>();
    Consumer<SlotMap> count =
        answer -> {
          int same = votes.merge(agreedOn.apply(answer), 1, Integer::sum);
          tallies.add(new Tally(answer, same, 2 * same > whom.size()));
          tallies.stream().filter(Tally::majority).forEach(result::complete);
        };
    var counted = whom.stream().map(server -> ask(server).thenAccept(count));
    CompletableFuture.allOf(counted.toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (all, failure) ->
                tallies.stream()
                    .max(Comparator.comparingInt(Tally::votes))
                    .ifPresentOrElse(
                        result::complete,
                        () -> result.completeExceptionally(requireNonNull(failure))));
    return result;
  }

  private CompletableFuture<SlotMap> ask(Address server) {
    CompletableFuture<RedisLink> link =
        links.compute(
            server, (to, kept) -> kept == null || isBroken(kept) ? driver.connect(to) : kept);
    CompletableFuture<SlotMap> answer =
        link.thenCompose(open -> open.submit(() -> question(open, server)));
    Runnable giveUp =
        () -> answer.completeExceptionally(new TimeoutException(server + " did not answer"));
    Clock.Alarm silence = clock.after(timeout.toNanos(), giveUp);
    // A connection that is still being made keeps its own, longer timeout.
    boolean established = link.isDone();
    return answer.whenComplete(
        (map, failure) -> {
          silence.cancel();
          if (failure != null && established) {
            link.thenAccept(RedisLink::close);
          }
        });
  }

  private static boolean isBroken(CompletableFuture<RedisLink> link) {
    return link.isCompletedExceptionally() || (link.isDone() && !Futures.valueOf(link).isOpen());
  }

  private CompletableFuture<SlotMap> question(RedisLink link, Address server) {
    if (deployment.kind() == Deployment.Kind.CLUSTER) {
      return link.clusterNodes()
          .thenApply(nodes -> SlotMap.of(nodes, server, driver.dialsHostNames()));
    }
    String name = deployment.primaryName();
    return link.call("SENTINEL", "get-master-addr-by-name", name)
        .thenApply(
            reply -> {
              if (reply.size() != 2) {
                throw new IllegalStateException(
                    server + " knows no primary named " + Text.quote(name));
              }
              return SlotMap.allOn(new Address(reply.get(0), Integer.parseInt(reply.get(1))));
            });
  }

  /** Closes the connections to all other servers. */
  void keepOnly(Collection<Address> wanted) {
    links.forEach(
        (server, link) -> {
          if (!wanted.contains(server) && links.remove(server, link)) {
            link.thenAccept(RedisLink::close);
          }
        });
  }
}
