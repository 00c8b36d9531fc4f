package dev.distlock.faults;

import dev.distlock.DistributedLock;
import java.util.concurrent.Callable;
import reactor.core.publisher.Mono;

/** The locked methods of the fault tests. */
class Jobs {

  @DistributedLock(key = "#key", waitTime = "1s")
  public <T> T run(String key, Callable<T> body) throws Exception {
    return body.call();
  }

  @DistributedLock(key = "#key")
  public Mono<String> echo(String key) {
    return Mono.just(key);
  }
}
