package dev.distlock.manual;

import dev.distlock.LockKeyCustomizer;
import org.springframework.context.annotation.Bean;

class TenantSamples {

  static final class Tenant {
    static final ThreadLocal<String> NAME = ThreadLocal.withInitial(() -> "a");

    private Tenant() {}

    static String current() {
      return NAME.get();
    }
  }

  @Bean
  LockKeyCustomizer tenantKeys() {
    return key -> Tenant.current() + ":" + key;
  }
}
