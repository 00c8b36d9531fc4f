package dev.distlock.interop;

import dev.distlock.DistributedLocks;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.support.locks.LockRegistry;

/** The manual's code for Spring Integration. */
class IntegrationSamples {

  @Bean
  LockRegistry lockRegistry(DistributedLocks locks) {
    return key -> locks.asLock("integration:" + key);
  }
}
