package dev.distlock.test;

import dev.distlock.DistributedLock;
import java.util.concurrent.CompletableFuture;
import reactor.core.publisher.Mono;

/** A user's locked bean. */
class Orders {
  @DistributedLock(key = "'order:' + #id")
  public String ship(String id) {
    return "shipped";
  }

  @DistributedLock(key = "'order:' + #id")
  public void process(String id, Runnable step) {
    step.run();
  }

  @DistributedLock(key = "'order:' + #id", waitTime = "30s")
  public Mono<String> queue(String id) {
    return Mono.just("queued");
  }

  @DistributedLock(key = "'order:' + #id")
  public CompletableFuture<String> await(String id, CompletableFuture<String> work) {
    return work;
  }

  @DistributedLock(key = "'report'", minHoldTime = "1h")
  public void report() {}
}
