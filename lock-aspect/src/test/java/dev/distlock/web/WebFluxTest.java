package dev.distlock.web;

import org.junit.jupiter.api.Tag;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

@Tag("matrix")
class WebFluxTest extends HttpContract {

  WebFluxTest() {
    super(WebApplicationType.REACTIVE, OwnHandler.class);
  }

  static class OwnHandler {
    /** The last order that comes before Boot's handler. */
    @Bean
    @Order(-1)
    WebExceptionHandler own() {
      return (exchange, failure) -> {
        if (!exchange.getRequest().getPath().value().equals("/own")) {
          return Mono.error(failure);
        }
        exchange.getResponse().setRawStatusCode(418);
        return exchange.getResponse().setComplete();
      };
    }
  }
}
