package dev.distlock.demo.launcher;

import static dev.distlock.demo.launcher.SharedDemo.DEMO;
import static dev.distlock.demo.launcher.SharedDemo.sellerAddress;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ControlsTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /rush/on?units=0&buyers=5      | Units must be a whole number from 1 to 200, not '0'
          /rush/off?units=5&buyers=many  | Buyers must be a whole number from 1 to 500, not 'many'
          /kill                          | Units must be a whole number from 1 to 200, not ''
          /restart-redis?units=5         | Buyers must be a whole number from 1 to 500, not ''
          /restart?seller=%3Cb%3E        | There is no seller '<b>'
          """)
  void aBadRequestIsToldWhyInPlainText(String path, String message) {
    var reply = Http.post(DEMO.page().address() + path, "").join();

    assertThat(reply.statusCode()).isEqualTo(400);
    assertThat(reply.headers().firstValue("Content-Type")).hasValue("text/plain; charset=utf-8");
    assertThat(reply.body()).isEqualTo(message);
  }

  @Test
  void restartingASellerThatIsUpChangesNothing() {
    var before = DEMO.fleet().named("seller-1").view();

    var reply = Http.post(DEMO.page().address() + "/restart?seller=seller-1", "").join();

    assertThat(reply.statusCode()).isEqualTo(202);
    assertThat(DEMO.fleet().named("seller-1").view()).isEqualTo(before);
  }

  @Test
  void thePageAndTheSellersRefuseAForeignHostOrOrigin() throws IOException {
    for (String server : List.of(DEMO.page().address(), sellerAddress(0))) {
      String url = server + "/nothing";
      String host = "Host: localhost:1";

      assertThat(Http.statusOfPost(url, host)).isEqualTo(404);
      assertThat(Http.statusOfPost(url, host, "Origin: http://localhost:1")).isEqualTo(404);
      assertThat(Http.statusOfPost(url, host, "Origin: http://localhost:2")).isEqualTo(403);
      assertThat(Http.statusOfPost(url, host, "Origin: null")).isEqualTo(403);
      assertThat(Http.statusOfPost(url, "Host: localhost.example")).isEqualTo(403);
    }
  }
}
