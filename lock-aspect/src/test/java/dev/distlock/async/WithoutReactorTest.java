package dev.distlock.async;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.WhenBusy;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.RedisServer;
import java.io.File;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.util.ClassUtils;

class WithoutReactorTest {

  private static final String LEFT_OUT =
      "(reactor-|reactive-streams|lettuce|netty|redisson|rxjava|.*r2dbc|spring-(jdbc|orm)"
          + "|context-propagation|micrometer-core|.*actuator).*";

  @Test
  void applicationOnJedisWithoutReactorOrATransactionManagerStartsAndLocks() {
    String classPath =
        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !new File(entry).getName().matches(LEFT_OUT))
            .collect(joining(File.pathSeparator));

    try (RedisServer redis = RedisServer.start();
        ChildJvm child =
            ChildJvm.of(Application.class)
                .classPath(classPath)
                .jvmArgs("-XX:TieredStopAtLevel=1")
                .properties(redis.springProperties())
                .start()) {
      assertThat(child.awaitLine("reactor=", Duration.ofSeconds(90)))
          .isEqualTo("reactor=false value=true future=true skipped=true afterwards=false");
    }
  }

  static class Service {
    @DistributedLock(key = "'job'", whenBusy = WhenBusy.SKIP)
    public Optional<Boolean> value(StringRedisTemplate redis) {
      return Optional.of(redis.hasKey("lock:job"));
    }

    @DistributedLock(key = "'job'")
    public CompletableFuture<Boolean> future(StringRedisTemplate redis) {
      return CompletableFuture.supplyAsync(() -> redis.hasKey("lock:job"));
    }
  }

  static final class Application {
    private Application() {}

    public static void main(String[] args) {
      try (LockNode node =
          LockNode.start(Map.of("distributed-lock.redis-timeout", "20s"), Service.class)) {
        Service service = node.bean(Service.class);
        StringRedisTemplate redis = node.bean(StringRedisTemplate.class);
        var holder = node.bean(DistributedLocks.class).acquire("job", Duration.ZERO);
        boolean skipped = service.value(redis).isEmpty();
        holder.close();
        System.out.printf(
            "reactor=%s value=%s future=%s skipped=%s afterwards=%s%n",
            ClassUtils.isPresent("reactor.core.publisher.Flux", null),
            service.value(redis).orElseThrow(),
            service.future(redis).join(),
            skipped,
            redis.hasKey("lock:job"));
      }
    }
  }
}
