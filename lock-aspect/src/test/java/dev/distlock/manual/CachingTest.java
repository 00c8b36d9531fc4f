package dev.distlock.manual;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.async.LockedApp;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.manual.CacheSamples.PriceLoader;
import dev.distlock.manual.CacheSamples.Prices;
import dev.distlock.manual.CacheSamples.Vendor;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.cache.CacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.util.ClassUtils;

@Tag("matrix")
class CachingTest {

  private static final Map<String, String> IN_REDIS = Map.of("spring.cache.type", "redis");
  private static final Class<?>[] BEANS = {
    BootCaching.class, Prices.class, PriceLoader.class, Vendor.class
  };

  @RegisterExtension static final LockedApp APP = new LockedApp();

  private final String sku = LockedApp.newKey();

  @Test
  void redisStarterMakesRedisTheCacheUnlessATypeIsSet() {
    assertThat(cacheManager(Map.of())).isInstanceOf(RedisCacheManager.class);
    assertThat(cacheManager(Map.of("spring.cache.type", "simple")))
        .isInstanceOf(ConcurrentMapCacheManager.class);
  }

  /** Hides the JCache provider that other tests bring, which Boot would prefer to both. */
  private static CacheManager cacheManager(Map<String, String> properties) {
    ClassLoader usual =
        ClassUtils.overrideThreadContextClassLoader(new FilteredClassLoader("javax.cache"));
    try (LockNode node = APP.startNode(properties, BootCaching.class)) {
      return node.bean(CacheManager.class);
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }

  @Test
  void missesOnTwoNodesLoadOnceAndHitsTakeNoLock() {
    try (LockNode one = APP.startNode(IN_REDIS, BEANS);
        LockNode other = APP.startNode(IN_REDIS, BEANS)) {
      Vendor vendor = one.bean(Vendor.class);
      CompletableFuture<?> bothMissed = new CompletableFuture<>();
      vendor.meanwhile = bothMissed::join;
      Background<String> first = Background.start(() -> one.bean(Prices.class).price(sku));
      eventually().until(() -> vendor.quotes.get() == 1);
      Background<String> second = Background.start(() -> other.bean(Prices.class).price(sku));
      eventually().until(() -> !other.bean(LockRuntime.class).engine().activity().isEmpty());

      bothMissed.complete(null);

      assertThat(List.of(first.result(), second.result())).containsOnly("price of " + sku);
      APP.occupy("price:" + sku);
      assertThat(other.bean(Prices.class).price(sku)).isEqualTo("price of " + sku);
      assertThat(vendor.quotes).hasValue(1);
      assertThat(other.bean(Vendor.class).quotes).hasValue(0);
    }
  }
}
