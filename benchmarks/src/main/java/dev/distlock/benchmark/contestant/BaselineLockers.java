package dev.distlock.benchmark.contestant;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** The least a Redis lock can do: no waiting, renewal, re-entry or fencing. */
@ImportAutoConfiguration(RedisAutoConfiguration.class)
class BaselineLockers implements Lockers {
  private static final Duration LEASE = Duration.ofSeconds(30);

  private final StringRedisTemplate redis;
  private final RedisScript<Long> release;

  BaselineLockers(StringRedisTemplate redis) throws IOException {
    this.redis = redis;
    // Given a resource, the script would check it for changes on every call.
    String source = new ClassPathResource("baseline-release.lua").getContentAsString(UTF_8);
    release = RedisScript.of(source, Long.class);
  }

  @Override
  public Locker locker(Style style) {
    if (style != Style.PLAIN) {
      throw Work.unsupported(style);
    }
    return this::call;
  }

  private void call(int id, Runnable body) {
    String key = "baseline:order:" + id;
    String owner = Long.toHexString(ThreadLocalRandom.current().nextLong());
    if (!Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(key, owner, LEASE))) {
      throw new IllegalStateException(key + " is taken");
    }
    try {
      body.run();
    } finally {
      redis.execute(release, List.of(key), owner);
    }
  }
}
