package dev.distlock.benchmark.contestant;

import dev.distlock.DistributedLock;
import dev.distlock.LockMode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

/** A service as a user of this library would write it. */
public class Orders {
  private static final String KEY = "'order:' + #id";
  private static final String WAIT = "60s";

  private final JdbcTemplate jdbc;

  Orders(JdbcTemplate jdbc) {
    this.jdbc = jdbc;
  }

  @DistributedLock(key = KEY)
  public void plain(int id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = KEY, waitTime = WAIT)
  public void waiting(int id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = KEY, waitTime = Style.BRIEF_WAIT_MILLIS + "ms")
  public void waitingBriefly(int id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = KEY, waitTime = WAIT)
  @Transactional
  public void transactional(int id, Runnable body) {
    Work.updateRow(jdbc, id, body);
  }

  @DistributedLock(key = KEY)
  public CompletableFuture<Void> future(int id, Runnable body) {
    return Work.inBackground(body);
  }

  @DistributedLock(key = KEY)
  public Mono<Void> mono(int id, Runnable body) {
    return Mono.fromRunnable(body);
  }

  @DistributedLock(key = KEY, waitTime = WAIT)
  public Mono<Void> waitingMono(int id, Runnable body) {
    return Mono.fromRunnable(body);
  }

  @DistributedLock(key = KEY, waitTime = WAIT, mode = LockMode.SHARED)
  public Mono<Void> readingMono(int id, Runnable body) {
    return Mono.fromRunnable(body);
  }

  @DistributedLock(key = "#keys")
  public void many(List<String> keys, Runnable body) {
    body.run();
  }

  @DistributedLock(key = KEY, waitTime = WAIT, mode = LockMode.SHARED)
  public void read(int id, Runnable body) {
    body.run();
  }

  @DistributedLock(key = KEY, waitTime = WAIT, mode = LockMode.SHARED, permits = "" + Style.PERMITS)
  public void limited(int id, Runnable body) {
    body.run();
  }
}
