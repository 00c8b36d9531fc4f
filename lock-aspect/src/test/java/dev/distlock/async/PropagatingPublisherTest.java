package dev.distlock.async;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.context.ContextRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

@ExtendWith(ContextPropagation.class)
class PropagatingPublisherTest extends PublisherTest {

  private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

  @Test
  void threadLocalsFollowTheCallIntoTheMethodAndOutOfIt() {
    ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", TENANT);
    try {
      Mono<String> seen =
          locked
              .assembling(key, () -> Mono.just("inside: " + TENANT.get()))
              .map(inside -> inside + ", after: " + TENANT.get());

      assertThat(seen.contextWrite(Context.of("tenant", "acme")).block())
          .isEqualTo("inside: acme, after: acme");
    } finally {
      ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
    }
  }
}
