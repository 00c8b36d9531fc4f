package com.example.full;

import static com.example.Checks.await;
import static com.example.Checks.check;
import static com.example.Checks.fails;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.example.Checks;
import com.example.Shop;
import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.springframework.context.ApplicationContext;
import org.springframework.stereotype.Component;

/** The endpoint, metrics and health, over HTTP. */
@Component
class ActuatorChecks implements Checks {

  private static final String KEY = "a/../b;c,d %2F+&=?#{é}\\\n锁.json ";

  private final HttpClient http = HttpClient.newHttpClient();

  @Override
  public void run(ApplicationContext node, ApplicationContext other) throws Exception {
    String ofKey = "distributedlocks?key=" + URLEncoder.encode(KEY, UTF_8);
    double losses =
        node.getBean(MeterRegistry.class).get("distributed.lock.losses").functionCounter().count();
    LockHandle held = node.getBean(DistributedLocks.class).acquire(KEY, Duration.ZERO);
    shows(node, "distributedlocks", "\"keys\":1");
    shows(other, ofKey, "\"pid\":" + ProcessHandle.current().pid());
    shows(node, "metrics/distributed.lock.holders", "\"value\":1.0");
    check("a blank key is a bad request", status(node, "GET", "distributedlocks?key=+") == 400);
    check("by default no key can be forced free", status(node, "DELETE", ofKey) == 405);
    check("write access frees a key", status(other, "DELETE", ofKey) == 200);
    await("the holder notices", () -> !held.isHeld());
    check("the holder learns of it as a loss", fails(LockLostException.class, held::close));

    shows(node, "metrics/distributed.lock.losses", "\"value\":" + (losses + 1));
    shows(node, "metrics/distributed.lock.hold?tag=outcome:lost", "DistributedLocks.acquire");
    shows(node, "health/distributedLock", "\"evictionPolicy\":\"noeviction\"");
    shows(node, "health/distributedLock", "\"status\":\"UP\"");

    ObservationRegistry registry = node.getBean(ObservationRegistry.class);
    Runnable body =
        () -> {
          String current = registry.getCurrentObservation().getContext().getName();
          check("the body runs under the hold", current.equals("distributed.lock.hold"));
        };
    node.getBean(Shop.class).failFast(new Shop.Order("observed"), body);
    shows(node, "metrics/distributed.lock.wait?tag=outcome:acquired", "com.example.Shop.failFast");
  }

  private void shows(ApplicationContext node, String path, String text) throws Exception {
    String body = send(node, "GET", path).body();
    check(path + " shows " + text + (body.contains(text) ? "" : ": " + body), body.contains(text));
  }

  private int status(ApplicationContext node, String method, String path) throws Exception {
    return send(node, method, path).statusCode();
  }

  private HttpResponse<String> send(ApplicationContext node, String method, String path)
      throws Exception {
    String port = node.getEnvironment().getProperty("local.server.port");
    return http.send(
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }
}
