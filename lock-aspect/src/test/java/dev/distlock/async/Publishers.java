package dev.distlock.async;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockMode;
import dev.distlock.WhenBusy;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Locks whatever publisher it is given. */
public class Publishers {

  /** The lock of the publisher that subscribes to it. */
  public static final Mono<LockHandle> HANDLE =
      Mono.deferContextual(context -> Mono.just(context.get(LockHandle.class)));

  @DistributedLock(key = "#key")
  public <T> Mono<T> mono(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key")
  public <T> Flux<T> flux(String key, Flux<T> work) {
    return work;
  }

  @DistributedLock(key = "#key")
  public <T> Mono<T> assembling(String key, Supplier<Mono<T>> body) {
    return body.get();
  }

  @DistributedLock(key = "#key", waitTime = "30s")
  public <T> Mono<T> waiting(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#keys", waitTime = "30s")
  public <T> Mono<T> waitingForAll(List<String> keys, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key", whenBusy = WhenBusy.SKIP)
  public <T> Mono<T> skipping(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key", fallback = "busy")
  public Flux<String> fallingBack(String key, Flux<String> work) {
    return work;
  }

  public Flux<String> busy(String key, Flux<String> work, LockBusyException busy) {
    return Flux.just("busy", busy.key());
  }

  @DistributedLock(key = "#key", fallback = "answer")
  public Mono<String> answering(String key, Function<LockBusyException, Mono<String>> answer) {
    return Mono.empty();
  }

  public Mono<String> answer(
      String key, Function<LockBusyException, Mono<String>> answer, LockBusyException busy) {
    return answer.apply(busy);
  }

  @DistributedLock(key = "'never'", condition = "false")
  public <T> Mono<T> never(Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key", mode = LockMode.SHARED, permits = "2")
  public <T> Mono<T> shared(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key", interruptOnLoss = false)
  public <T> Mono<T> undisturbed(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key", minHoldTime = "1h", minHoldOnFailure = false)
  public <T> Mono<T> submitting(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key", untilTransactionEnds = false)
  public <T> Mono<T> optingOut(String key, Mono<T> work) {
    return work;
  }

  @DistributedLock(key = "#key")
  public <T> T generic(String key, Supplier<T> body) {
    return body.get();
  }
}
