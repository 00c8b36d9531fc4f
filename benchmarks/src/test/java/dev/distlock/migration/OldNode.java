package dev.distlock.migration;

import com.baomidou.lock.LockInfo;
import com.baomidou.lock.LockTemplate;
import com.baomidou.lock.annotation.Lock4j;
import com.baomidou.lock.exception.LockFailureException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.provider.redis.spring.RedisLockProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** The code that the manual migrates from, each piece locking order 7 with the real library. */
record OldNode(ApplicationContext context) {
  static final String TENANT = "acme";
  static final long ID = 7;

  private static final Duration EXPIRY = Duration.ofMinutes(1);
  private static final RedisScript<Long> RELEASE =
      RedisScript.of(
          "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0",
          Long.class);

  static class Orders {
    @Lock4j(name = "order", keys = "#id")
    public void oneKey(long id, Runnable body) {
      body.run();
    }

    @Lock4j(
        name = "order",
        keys = {"#tenant", "#id"})
    public void twoKeys(String tenant, long id, Runnable body) {
      body.run();
    }

    @Lock4j(name = "order")
    public void noKeys(Runnable body) {
      body.run();
    }

    @Lock4j(keys = "#id")
    public void ship(long id, Runnable body) {
      body.run();
    }
  }

  Guard stringTemplate() {
    return setNx(context.getBean(StringRedisTemplate.class));
  }

  /** Boot's own {@code RedisTemplate<Object, Object>}. */
  @SuppressWarnings("unchecked")
  Guard defaultTemplate() {
    return setNx(context.getBean("redisTemplate", RedisTemplate.class));
  }

  private static Guard setNx(RedisTemplate<String, String> redis) {
    return body -> {
      String key = "mutex:order:" + ID;
      String owner = UUID.randomUUID().toString();
      if (redis.opsForValue().setIfAbsent(key, owner, EXPIRY)) {
        try {
          body.run();
        } finally {
          redis.execute(RELEASE, List.of(key), owner);
        }
      }
    };
  }

  Guard lock4jOneKey() {
    return Guard.refusingWith(LockFailureException.class, body -> orders().oneKey(ID, body));
  }

  Guard lock4jTwoKeys() {
    return Guard.refusingWith(
        LockFailureException.class, body -> orders().twoKeys(TENANT, ID, body));
  }

  Guard lock4jNoKeys() {
    return Guard.refusingWith(LockFailureException.class, body -> orders().noKeys(body));
  }

  Guard lock4jNoName() {
    return Guard.refusingWith(LockFailureException.class, body -> orders().ship(ID, body));
  }

  private Orders orders() {
    return context.getBean(Orders.class);
  }

  Guard lockTemplate() {
    LockTemplate lockTemplate = context.getBean(LockTemplate.class);
    return body -> {
      LockInfo lock = lockTemplate.lock("order:" + ID);
      if (lock != null) {
        try {
          body.run();
        } finally {
          lockTemplate.releaseLock(lock);
        }
      }
    };
  }

  /** Each call makes a registry, which counts as a node of its own. */
  Lock registryLock(RedisLockType type) {
    RedisLockRegistry registry = new RedisLockRegistry(factory(), "shop");
    registry.setRedisLockType(type);
    String name = UUID.randomUUID().toString();
    ((GenericApplicationContext) context)
        .registerBean(name, RedisLockRegistry.class, () -> registry);
    return context.getBean(name, RedisLockRegistry.class).obtain("order:" + ID);
  }

  Guard registry(RedisLockType type) {
    Lock lock = registryLock(type);
    return body -> {
      if (lock.tryLock()) {
        try {
          body.run();
        } finally {
          lock.unlock();
        }
      }
    };
  }

  RedisLockProvider shedLockProvider(boolean safeUpdate) {
    return new RedisLockProvider.Builder(factory()).safeUpdate(safeUpdate).build();
  }

  static LockConfiguration job(String name, Duration lockAtLeastFor) {
    return new LockConfiguration(Instant.now(), name, EXPIRY, lockAtLeastFor);
  }

  Guard shedLock(String name, Duration lockAtLeastFor) {
    var executor = new DefaultLockingTaskExecutor(shedLockProvider(true));
    return body -> executor.executeWithLock(body, job(name, lockAtLeastFor));
  }

  private RedisConnectionFactory factory() {
    return context.getBean(RedisConnectionFactory.class);
  }
}
