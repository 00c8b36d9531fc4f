package dev.distlock.web;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.test.TestLocks;
import dev.distlock.testkit.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** What a client sees of a refused lock, on either web stack. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class HttpContract {

  static final String KEY = "secret";

  private final HttpClient client = HttpClient.newHttpClient();
  private final WebApplicationType stack;
  private final Class<?> ownHandlers;
  private ConfigurableApplicationContext context;
  private TestLocks locks;

  @EnableAutoConfiguration(
      excludeName = {
        "org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration",
        "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
        "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"
      })
  @Import({Orders.class, HttpSamples.class})
  static class Application {}

  @RestController
  static class Orders {
    private final TestLocks locks;

    Orders(TestLocks locks) {
      this.locks = locks;
    }

    @GetMapping({"/plain", "/own"})
    @DistributedLock(key = "'secret'")
    public String plain() {
      return "done";
    }

    @GetMapping("/mono")
    @DistributedLock(key = "'secret'")
    public Mono<String> mono() {
      return Mono.just("done");
    }

    @GetMapping("/future")
    public CompletableFuture<String> future() {
      return CompletableFuture.supplyAsync(
          () -> {
            throw new LockBusyException(KEY);
          });
    }

    @GetMapping("/joined")
    public String joined() {
      return future().join();
    }

    @GetMapping("/wrapped")
    public String wrapped() {
      throw new ResponseStatusException(HttpStatus.LOCKED, null, new LockBusyException(KEY));
    }

    @GetMapping("/lost")
    @DistributedLock(key = "'secret'")
    public String lost() {
      locks.lose(KEY);
      return "done";
    }
  }

  /** The handlers answer 418 on the path /own. */
  HttpContract(WebApplicationType stack, Class<?> ownHandlers) {
    this.stack = stack;
    this.ownHandlers = ownHandlers;
  }

  @BeforeAll
  void start() {
    context =
        new SpringApplicationBuilder(Application.class, ownHandlers)
            .web(stack)
            .properties(
                Map.of(
                    "server.address",
                    Ports.HOST,
                    "server.port",
                    0,
                    "spring.main.banner-mode",
                    "off",
                    "distributed-lock.store",
                    "local",
                    "spring.data.redis.host",
                    Ports.HOST,
                    "spring.data.redis.port",
                    Ports.free(),
                    "management.endpoints.web.exposure.include",
                    "health,distributedlocks",
                    "management.health.diskspace.enabled",
                    false,
                    "management.endpoint.health.group.ready.include",
                    "redis,distributedLock"))
            .run();
    locks = context.getBean(TestLocks.class);
  }

  @AfterEach
  void reset() {
    locks.reset();
  }

  @AfterAll
  void stop() {
    context.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"/plain", "/mono", "/future", "/joined"})
  void busyLockIsA409WithoutTheKeyOrATrace(String path, CapturedOutput log) throws Exception {
    locks.makeBusy(KEY);

    HttpResponse<String> response = get(path);

    assertProblem(response, 409);
    assertThat(response.headers().firstValue("Retry-After")).isEmpty();
    assertThat(log).doesNotContain("at dev.distlock.internal.engine.Refusal");
  }

  @ParameterizedTest
  @ValueSource(strings = {"/plain", "/mono"})
  void unavailableLockIsA503WithRetryAfterAndItsReasonIsLogged(String path, CapturedOutput log)
      throws Exception {
    locks.makeUnavailable();

    HttpResponse<String> response = get(path);

    assertProblem(response, 503);
    assertThat(response.headers().firstValue("Retry-After")).hasValue("1");
    assertThat(log)
        .contains("makeUnavailable")
        .doesNotContain("at dev.distlock.internal.engine.Refusal");
  }

  @Test
  void lostLockStaysA500() throws Exception {
    assertThat(get("/lost").statusCode()).isEqualTo(500);
  }

  @Test
  void theApplicationsOwnAnswersWin() throws Exception {
    locks.makeBusy(KEY);

    assertThat(get("/handled").statusCode()).isEqualTo(429);
    assertThat(get("/wrapped").statusCode()).isEqualTo(423);
    assertThat(get("/own").statusCode()).isEqualTo(418);
  }

  @Test
  void testOnTheLocalStoreIsHealthyWithoutRedis() throws Exception {
    assertThat(get("/actuator/health").statusCode()).isEqualTo(200);
    assertThat(get("/actuator/health/ready").statusCode()).isEqualTo(200);
  }

  @Test
  void endpointShowsAKeyAndFailsWith500InAnOutage() throws Exception {
    String path = "/actuator/distributedlocks?key=" + KEY;
    locks.makeBusy(KEY);
    assertThat(get(path).body()).contains("\"held\":true", "\"millisLeft\":-1", "\"owner\":");

    locks.makeUnavailable();
    // WebFlux on Tomcat closes the connection with no answer for about 1 in 100 of these errors,
    // also
    // without the library's hooks. The first answer that does come must be the right one.
    HttpResponse<String> answer =
        eventually().ignoreException(IOException.class).until(() -> get(path), Objects::nonNull);
    assertThat(answer.statusCode()).isEqualTo(500);
  }

  private static void assertProblem(HttpResponse<String> response, int status) {
    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.headers().firstValue("Content-Type")).hasValue("application/problem+json");
    assertThat(JsonPath.<Integer>read(response.body(), "$.status")).isEqualTo(status);
    assertThat(response.body()).doesNotContain(KEY, "Exception");
  }

  private HttpResponse<String> get(String path) throws Exception {
    String port = context.getEnvironment().getProperty("local.server.port");
    URI uri = URI.create("http://" + Ports.HOST + ":" + port + path);
    return client.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
  }
}
