package dev.distlock.test;

import org.junit.jupiter.api.Tag;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;

@Tag("matrix")
@DataJpaTest
@AutoConfigureDistributedLocks
@Import(Orders.class)
@DirtiesContext
class DataJpaSliceTest extends TestingSamples {
  @Configuration
  @AutoConfigurationPackage
  static class Application {}
}
