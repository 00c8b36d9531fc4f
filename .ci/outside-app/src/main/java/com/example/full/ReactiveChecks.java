package com.example.full;

import static com.example.Checks.await;
import static com.example.Checks.check;

import com.example.Checks;
import dev.distlock.DistributedLock;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.stereotype.Component;
import org.springframework.stereotype.Service;
import reactor.core.publisher.Mono;

@Component
class ReactiveChecks implements Checks {

  @Service
  static class Quotes {
    @DistributedLock(key = "'quote'")
    Mono<String> quote(CompletableFuture<String> price) {
      return Mono.fromFuture(price);
    }
  }

  @Override
  public void run(ApplicationContext node, ApplicationContext other) throws Exception {
    StringRedisTemplate redis = other.getBean(StringRedisTemplate.class);
    CompletableFuture<String> price = new CompletableFuture<>();
    CompletableFuture<String> quote = node.getBean(Quotes.class).quote(price).toFuture();
    await("a Mono holds its lock while it runs", () -> redis.hasKey("lock:quote"));
    price.complete("9.99");
    check(
        "a Mono frees its lock as it ends",
        quote.get().equals("9.99") && !redis.hasKey("lock:quote"));
  }
}
