package dev.distlock.internal.web;

import org.springframework.core.annotation.Order;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/**
 * Answers a refused lock in WebFlux. It has the order of Boot's handler, which answers everything.
 * Among equals the bean that was defined first is asked first: the application's, then this, then
 * Boot's.
 */
@Order(-1)
public final class WebFluxLockProblems implements WebExceptionHandler {

  @Override
  public Mono<Void> handle(ServerWebExchange exchange, Throwable failure) {
    ServerHttpResponse response = exchange.getResponse();
    LockProblem problem = response.isCommitted() ? null : LockProblem.report(failure);
    if (problem == null) {
      return Mono.error(failure);
    }
    response.setStatusCode(problem.status());
    problem.writeHeaders(response.getHeaders()::set);
    return response.writeWith(Mono.just(response.bufferFactory().wrap(problem.body())));
  }
}
