package dev.distlock.benchmark.contestant;

import com.baomidou.lock.annotation.Lock4j;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;

/** Lock4j on RedisTemplate, through its annotation. */
@ImportAutoConfiguration({AopAutoConfiguration.class, RedisAutoConfiguration.class})
@Import({Lock4jLockers.Starter.class, Lock4jLockers.Service.class})
class Lock4jLockers implements Lockers {
  static final String CORE = "com.baomidou.lock.spring.boot.autoconfigure.LockAutoConfiguration";
  static final String REDIS =
      "com.baomidou.lock.spring.boot.autoconfigure.RedisTemplateLockAutoConfiguration";

  private final Service service;

  Lock4jLockers(Service service) {
    this.service = service;
  }

  @Override
  public Locker locker(Style style) {
    return switch (style) {
      case PLAIN, BRIEF_WAIT -> service::plain;
      case WAITING -> service::waiting;
      default -> throw Work.unsupported(style);
    };
  }

  /** Imports Lock4j's own auto-configuration by name, since part of it is not public. */
  static class Starter implements ImportSelector {
    @Override
    public String[] selectImports(AnnotationMetadata metadata) {
      return new String[] {REDIS, CORE};
    }
  }

  static class Service {
    @Lock4j(name = "order", keys = "#id")
    public void plain(int id, Runnable body) {
      body.run();
    }

    @Lock4j(name = "order", keys = "#id", acquireTimeout = 60_000)
    public void waiting(int id, Runnable body) {
      body.run();
    }
  }
}
