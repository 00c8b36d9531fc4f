package dev.distlock.autoconfigure;

import static org.springframework.aot.hint.MemberCategory.INVOKE_PUBLIC_METHODS;

import dev.distlock.DistributedLock;
import dev.distlock.internal.aspect.DistributedLockAspect;
import dev.distlock.internal.reactive.OperatorKind;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.util.ClassUtils;

/** Tells Spring AOT what the library itself loads or reads by reflection. */
final class LibraryHints implements RuntimeHintsRegistrar {
  private static final String JEDIS_FACTORY =
      "org.springframework.data.redis.connection.jedis.JedisConnectionFactory";

  @Override
  public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
    hints.resources().registerPattern("dev/distlock/internal/redis/*.lua");
    hints.proxies().registerJdkProxy(DistributedLock.class);

    hints
        .reflection()
        .registerType(DistributedLock.class, INVOKE_PUBLIC_METHODS)
        .registerType(DistributedLock.List.class, INVOKE_PUBLIC_METHODS)
        .registerType(DistributedLockAspect.class, INVOKE_PUBLIC_METHODS)
        .registerType(
            TypeReference.of("dev.distlock.internal.expression.ExpressionRoot"),
            INVOKE_PUBLIC_METHODS)
        .registerType(SpelNodeImpl.class, type -> type.withField("children"))
        .registerTypeIfPresent(
            loader, "io.lettuce.core.RedisClient", type -> type.withField("redisURI"))
        .registerTypeIfPresent(
            loader,
            "io.lettuce.core.cluster.RedisClusterClient",
            type -> type.withField("initialUris"))
        .registerTypeIfPresent(loader, JEDIS_FACTORY, type -> type.withField("clientConfig"))
        .registerTypeIfPresent(
            loader, "org.hibernate.event.spi.PreUpdateEvent", INVOKE_PUBLIC_METHODS)
        // The library looks these up by name, to see whether they are present.
        .registerTypeIfPresent(loader, "redis.clients.jedis.Jedis")
        .registerTypeIfPresent(loader, "reactor.core.publisher.Flux");
    if (ClassUtils.isPresent("reactor.core.publisher.Flux", loader)) {
      OperatorKind.classNames()
          .forEach(name -> hints.reflection().registerTypeIfPresent(loader, name));
    }
  }
}
