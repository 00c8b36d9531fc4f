package dev.distlock.demo.launcher;

import static dev.distlock.demo.launcher.Patience.patiently;
import static dev.distlock.demo.launcher.SharedDemo.DEMO;
import static dev.distlock.demo.launcher.SharedDemo.sellerAddress;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PageTest {

  private static Browser browser;

  @BeforeAll
  static void startChromium(@TempDir Path profile) throws Exception {
    browser = new Browser(profile);
  }

  @AfterAll
  static void stopChromium() {
    if (browser != null) {
      browser.close();
    }
  }

  @BeforeEach
  void openPage() throws Exception {
    browser.open(DEMO.page().address());
    browser.awaitElement("#sellers li");
  }

  @Test
  void showsOversoldBesideExactThenATakeoverAndGetsTheSellerBack() throws Exception {
    browser.click("#rush-off");
    browser.awaitText("#off .figures", "orders for 20 units");
    browser.awaitElement("#off .verdict.oversold");
    browser.awaitElement("#off .inside.overlap");

    browser.click("#kill");
    browser.awaitText("#on .takeover", "was killed holding the lock");
    browser.awaitText("#on .takeover", "took over");
    browser.awaitElement("#on .verdict:not(.running)");
    assertThat(browser.text("#on .verdict")).isEqualTo("Exact");
    assertThat(browser.text("#on .figures"))
        .isEqualTo("20 orders for 20 units · stock says 0 left · 1 in the checkout at once");
    assertThat(browser.count("#on .inside.overlap")).isZero();
    assertThat(browser.count("#on .inside.failed")).as("the killed holder's checkout").isOne();
    assertThat(browser.count("#on .wait")).isGreaterThan(60);
    assertThat(DEMO.fleet().up()).hasSize(2);
    browser.screenshot(Path.of("target", "demo.png"));

    browser.click("#sellers .restart");
    patiently().until(() -> browser.count("#sellers .state.up") == 3);
    browser.type("[name=units]", 4);
    browser.type("[name=buyers]", 12);
    browser.click("#rush-on");
    browser.awaitText("#on .figures", "4 orders for 4 units");
    browser.awaitElement("#on .verdict.exact");
    assertThat(browser.count("#on .track")).isEqualTo(3);
    assertThat(browser.count("#on .inside.failed")).isZero();
  }

  @Test
  void textFromTheDatabaseStaysText() throws Exception {
    String markup = "<img src=x onerror=alert(1)>";
    var jdbc = DEMO.database().jdbc();
    jdbc.sql("insert into demo_report values (current_timestamp, ?, 0)").param(markup).update();
    try {
      browser.awaitText("#reports", markup);
      assertThat(browser.count("img")).isZero();
    } finally {
      jdbc.sql("delete from demo_report where made_by = ?").param(markup).update();
    }
  }

  @Test
  void loadsNothingFromElsewhere() throws Exception {
    var loaded = browser.eval("performance.getEntriesByType('resource').map(entry => entry.name)");

    assertThat(loaded)
        .isNotEmpty()
        .allSatisfy(url -> assertThat(url.asText()).startsWith(DEMO.page().address() + "/"));
  }

  @Test
  void anotherSitesPageCanNeitherStartARushNorBuy() throws Exception {
    HttpServer site =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    site.createContext(
        "/",
        exchange -> {
          exchange.getResponseHeaders().set("Content-Type", "text/html");
          exchange.sendResponseHeaders(200, 0);
          exchange.close();
        });
    site.start();
    String sku = DEMO.database().addProduct(1);
    try {
      browser.open("http://127.0.0.1:" + site.getAddress().getPort());
      browser.eval(
          """
          const rush = '%s/rush/off?units=177&buyers=1';
          Promise.all([
            fetch(rush, {mode: 'no-cors'}),
            fetch(rush, {mode: 'no-cors', method: 'POST'}),
            fetch(rush, {mode: 'no-cors', method: 'POST', referrerPolicy: 'no-referrer'}),
            fetch('%s/orders', {
              method: 'POST',
              headers: {'Content-Type': 'application/json'},
              body: '{"sku": "%s", "buyer": "eve"}',
            }).catch(() => {}),
          ])
          """
              .formatted(DEMO.page().address(), sellerAddress(0), sku));
    } finally {
      site.stop(0);
    }

    assertThat(Json.write(DEMO.rushes().view())).doesNotContain("\"units\":177");
    assertThat(DEMO.database().orders(sku)).isZero();
  }
}
