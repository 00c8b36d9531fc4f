package dev.distlock.reads;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockHandle;
import dev.distlock.internal.engine.LockEngine;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.testkit.Ports;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.Environment;

/** The database connection of a web request that waits for a lock. */
@Tag("matrix")
class OpenInViewTest {

  @Test
  void waiterThatHasRunNoQueryHasNoConnection() {
    assertThat(connectionsOfAWaiter(Shop.onH2(), "/twice/")).isZero();
  }

  @Test
  void waiterKeepsTheConnectionOfAnEarlierQuery() {
    assertThat(connectionsOfAWaiter(Shop.onH2(), "/loaded-first/")).isOne();
  }

  @Test
  void withoutOpenInViewAWaiterHasNoConnection() {
    try (Shop shop = new Shop(Shop.newH2(), "spring.jpa.open-in-view=false")) {
      assertThat(connectionsOfAWaiter(shop, "/loaded-first/")).isZero();
    }
  }

  private static int connectionsOfAWaiter(Shop shop, String path) {
    String sku = shop.newStock(10);
    String port = shop.bean(Environment.class).getProperty("local.server.port");
    var request =
        HttpRequest.newBuilder(URI.create("http://" + Ports.HOST + ":" + port + path + sku))
            .POST(HttpRequest.BodyPublishers.noBody())
            .build();
    LockEngine engine = shop.bean(LockRuntime.class).engine();
    eventually().until(() -> shop.connectionsInUse() == 0);

    LockHandle holder = shop.locks.acquire(sku, PATIENCE);
    var response =
        HttpClient.newHttpClient().sendAsync(request, HttpResponse.BodyHandlers.discarding());
    eventually().until(() -> engine.activity().stream().anyMatch(key -> key.waiters() > 0));
    int connections = shop.connectionsInUse();
    holder.close();

    assertThat(response.join().statusCode()).isEqualTo(200);
    eventually().until(() -> shop.connectionsInUse() == 0);
    return connections;
  }
}
