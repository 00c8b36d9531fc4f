package dev.distlock.manual;

import dev.distlock.DistributedLock;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.cache.annotation.Cacheable;

/** The recipe for filling a cache once. */
final class CacheSamples {

  private CacheSamples() {}

  static class Prices {
    private final PriceLoader loader;

    Prices(PriceLoader loader) {
      this.loader = loader;
    }

    @Cacheable(cacheNames = "prices", unless = "true")
    public String price(String sku) {
      return loader.load(sku);
    }
  }

  static class PriceLoader {
    private final Vendor vendor;

    PriceLoader(Vendor vendor) {
      this.vendor = vendor;
    }

    @Cacheable(cacheNames = "prices", sync = true)
    @DistributedLock(key = "'price:' + #sku", waitTime = "30s")
    public String load(String sku) {
      return vendor.quote(sku);
    }
  }

  static class Vendor {
    final AtomicInteger quotes = new AtomicInteger();
    volatile Runnable meanwhile = () -> {};

    String quote(String sku) {
      quotes.incrementAndGet();
      meanwhile.run();
      return "price of " + sku;
    }
  }
}
