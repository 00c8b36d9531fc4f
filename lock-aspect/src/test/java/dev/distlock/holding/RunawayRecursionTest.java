package dev.distlock.holding;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.distlock.DistributedLock;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.LockNode;
import dev.distlock.support.Locked;
import dev.distlock.testkit.RedisServer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.publisher.Mono;

/** A stack overflow costs the call that caused it, and nothing else. */
class RunawayRecursionTest {

  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  /** Without a small stack each overflow would take thousands of round trips. */
  private static final long STACK_BYTES = 200 * 1024;

  enum Way {
    METHOD_THEN_RECURSION,
    RECURSION_INSIDE_THE_METHOD,
    HANDLE,
    THREAD_LOCK,
    MONO
  }

  static class Tree {
    @DistributedLock(key = "#key")
    public Mono<String> touch(String key) {
      return Mono.just(key);
    }
  }

  @ParameterizedTest
  @EnumSource
  void onRedis(Way way) {
    overflowAgainAndAgain(REDIS.springProperties(), way);
  }

  @ParameterizedTest
  @EnumSource
  void onTheLocalStore(Way way) {
    overflowAgainAndAgain(LockNode.LOCAL, way);
  }

  private static void overflowAgainAndAgain(Map<String, String> properties, Way way) {
    try (LockNode node = LockNode.start(properties, Locked.class, Tree.class)) {
      node.locks().acquire("enrolled", PATIENCE).close();
      // Each offset makes the overflow strike at another point.
      for (int offset = 0; offset < 12; offset++) {
        String key = "key" + offset;
        int padding = offset;

        assertThat(thrownBy(() -> descend(padding, () -> walk(node, way, key))))
            .isInstanceOf(StackOverflowError.class);

        assertThat(node.locks().inspect(key)).isEmpty();
        node.locks().tryAcquire(key).orElseThrow().close();
      }
      eventually().until(node.bean(LockRuntime.class).engine()::isIdle);
    }
  }

  @SuppressWarnings("InfiniteRecursion")
  private static void walk(LockNode node, Way way, String key) {
    switch (way) {
      case METHOD_THEN_RECURSION -> node.bean(Locked.class).failFast(key, () -> key);
      case RECURSION_INSIDE_THE_METHOD ->
          node.bean(Locked.class)
              .failFast(
                  key,
                  () -> {
                    walk(node, way, key);
                    return key;
                  });
      case HANDLE -> node.locks().tryAcquire(key).orElseThrow().close();
      case THREAD_LOCK -> {
        Lock lock = node.locks().asLock(key);
        lock.lock();
        try {
          walk(node, way, key);
        } finally {
          lock.unlock();
        }
      }
      case MONO -> node.bean(Tree.class).touch(key).block(PATIENCE);
    }
    descend(3, () -> walk(node, way, key));
  }

  private static void descend(int frames, Runnable then) {
    if (frames == 0) {
      then.run();
    } else {
      descend(frames - 1, then);
    }
  }

  private static Throwable thrownBy(Runnable work) {
    CompletableFuture<Throwable> thrown = new CompletableFuture<>();
    new Thread(null, () -> thrown.complete(catchThrowable(work::run)), "runaway", STACK_BYTES)
        .start();
    eventually().until(thrown::isDone);
    return thrown.join();
  }
}
