package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Clock;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;

/** Asks sentinels or cluster nodes where the primaries are, over connections that it keeps. */
final class Informants {
  /** The commonest answer, and whether more than half of those asked gave it. */
  record Tally(SlotMap answer, boolean majority) {}

  private final RedisDriver driver;
  private final Clock clock;
  private final long timeoutNanos;
  private final Map<Address, CompletableFuture<RedisLink>> links = new ConcurrentHashMap<>();

  Informants(RedisDriver driver, Clock clock, Duration timeout) {
    this.driver = driver;
    this.clock = clock;
    this.timeoutNanos = timeout.toNanos();
  }

  /**
   * Completes as soon as a majority agrees, and fails if nobody answers.
   *
   * @param point the part of an answer that has to agree
   */
  CompletableFuture<Tally> poll(List<Address> whom, Function<SlotMap, Object> point) {
    CompletableFuture<Tally> tally = new CompletableFuture<>();
    Map<Object, List<SlotMap>> votes = Collections.synchronizedMap(new LinkedHashMap<>());
    Consumer<SlotMap> count =
        answer -> {
          List<SlotMap> same =
              votes.computeIfAbsent(point.apply(answer), k -> new CopyOnWriteArrayList<>());
          same.add(answer);
          if (2 * same.size() > whom.size()) {
            tally.complete(new Tally(answer, true));
          }
        };
    CompletableFuture.allOf(
            whom.stream()
                .map(each -> ask(each).thenAccept(count))
                .toArray(CompletableFuture<?>[]::new))
        .whenComplete(
            (all, failure) ->
                votes.values().stream()
                    .max(Comparator.comparingInt(List::size))
                    .ifPresentOrElse(
                        most -> tally.complete(new Tally(most.get(0), false)),
                        () -> tally.completeExceptionally(requireNonNull(failure))));
    return tally;
  }

  private CompletableFuture<SlotMap> ask(Address informant) {
    CompletableFuture<RedisLink> link =
        links.compute(
            informant, (to, kept) -> kept == null || isBroken(kept) ? driver.connect(to) : kept);
    CompletableFuture<SlotMap> answer =
        link.thenCompose(
            open -> completedFuture(open).thenComposeAsync(on -> question(on, informant), open));
    Clock.Alarm silence =
        clock.at(
            clock.now() + timeoutNanos,
            () ->
                answer.completeExceptionally(new TimeoutException(informant + " did not answer")));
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
    return link.isCompletedExceptionally() || (link.isDone() && !link.join().isOpen());
  }

  private CompletableFuture<SlotMap> question(RedisLink link, Address informant) {
    if (driver.deployment().kind() == Deployment.Kind.CLUSTER) {
      return link.clusterNodes()
          .thenApply(nodes -> SlotMap.of(nodes, informant, driver.dialsHostNames()));
    }
    String name = driver.deployment().primaryName();
    return link.call("SENTINEL", "get-master-addr-by-name", name)
        .thenApply(
            reply -> {
              if (reply.size() != 2) {
                throw new IllegalStateException(
                    informant + " knows no primary named " + Text.quote(name));
              }
              return SlotMap.allOn(new Address(reply.get(0), Integer.parseInt(reply.get(1))));
            });
  }

  /** Hangs up on all others. */
  void keepOnly(Collection<Address> wanted) {
    links.forEach(
        (informant, link) -> {
          if (!wanted.contains(informant) && links.remove(informant, link)) {
            link.thenAccept(RedisLink::close);
          }
        });
  }
}
