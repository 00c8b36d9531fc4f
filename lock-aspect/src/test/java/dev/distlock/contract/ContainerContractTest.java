package dev.distlock.contract;

import java.util.Map;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.junit.jupiter.Container;
import org.testcontainers.junit.jupiter.Testcontainers;

@Testcontainers(disabledWithoutDocker = true)
class ContainerContractTest extends LockContract {

  @Container
  private static final GenericContainer<?> REDIS =
      new GenericContainer<>("redis:7-alpine").withExposedPorts(6379);

  @Override
  protected Map<String, String> properties() {
    return Map.of(
        "spring.data.redis.host", REDIS.getHost(),
        "spring.data.redis.port", REDIS.getFirstMappedPort().toString());
  }
}
