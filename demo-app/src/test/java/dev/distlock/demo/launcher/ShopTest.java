package dev.distlock.demo.launcher;

import static dev.distlock.demo.launcher.Patience.patiently;
import static dev.distlock.demo.launcher.SharedDemo.DEMO;
import static dev.distlock.demo.launcher.SharedDemo.sellerAddress;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.demo.shop.Purchase;
import dev.distlock.demo.shop.Transfer;
import io.lettuce.core.RedisClient;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The REST service, across its three JVMs. */
class ShopTest {

  private final Database database = DEMO.database();
  private final JdbcClient jdbc = database.jdbc();

  @Test
  void twoSellersSellTheLastUnitOnce() {
    var purchase = new Purchase(database.addProduct(1), "ann");

    var replies = List.of(post(0, "/orders", purchase), post(1, "/orders", purchase));

    assertThat(replies).map(ShopTest::status).containsExactlyInAnyOrder(201, 410);
    assertThat(database.orders(purchase.sku())).isOne();
  }

  @Test
  void jpaLosesNoUpdateAndRefusesNoSaleOnAllSellers() {
    String sku = database.addProduct(6);

    var replies =
        IntStream.range(0, 7).mapToObj(i -> post(i % 3, "/stock/" + sku + "/take", "")).toList();

    assertThat(replies).map(ShopTest::status).containsOnly(200, 410).containsOnlyOnce(410);
    assertThat(database.unitsLeft(sku)).isZero();
  }

  @Test
  void whileTheLockIsBusyOneCallWaitsAndTheOtherGetsA409Problem() throws IOException {
    var purchase = new Purchase(database.addProduct(5), "ann");
    String key = "stock:" + purchase.sku();
    try (var client = RedisClient.create(DEMO.redis().address().uri())) {
      var redis = client.connect().sync();
      redis.set(DEMO.redis().prefix() + key, "someone else");

      var waiting = post(0, "/orders", purchase);
      var refused = post(1, "/orders/now", purchase).join();

      assertThat(refused.statusCode()).isEqualTo(409);
      assertThat(refused.headers().firstValue("Content-Type")).hasValue("application/problem+json");
      assertThat(Http.json(refused.body()).path("status").asInt()).isEqualTo(409);
      assertThat(refused.body()).doesNotContain(key);
      assertThat(waiting).isNotDone();

      redis.del(DEMO.redis().prefix() + key);
      assertThat(status(waiting)).isEqualTo(201);
    }
    assertThat(status(post(1, "/orders/now", purchase))).isEqualTo(201);
    assertThat(database.unitsLeft(purchase.sku())).isEqualTo(3);
  }

  @Test
  void theFenceRefusesAHolderWhoseSuccessorHasWritten() {
    String sku = database.addProduct(5);
    jdbc.sql("update demo_stock set fence = ? where sku = ?").params(Long.MAX_VALUE, sku).update();

    assertThat(status(post(0, "/orders", new Purchase(sku, "ann")))).isEqualTo(503);
    assertThat(database.unitsLeft(sku)).isEqualTo(5);
    assertThat(database.orders(sku)).isZero();
  }

  @Test
  void aRefusedCreditRollsBackItsDebit() {
    jdbc.sql("insert into demo_account values ('payer', 10, 0), ('fenced', 0, ?)")
        .param(Long.MAX_VALUE)
        .update();

    assertThat(status(post(0, "/transfers", new Transfer("payer", "fenced", 3)))).isEqualTo(503);
    assertThat(balance("payer")).isEqualTo(10);
  }

  @Test
  void oppositeTransfersOnAllSellersNeitherDeadlockNorLoseMoney() {
    var there = new Transfer("alice", "bob", 7);
    var back = new Transfer("bob", "alice", 2);

    var replies =
        IntStream.range(0, 18)
            .mapToObj(i -> post(i % 3, "/transfers", i % 2 == 0 ? there : back))
            .toList();

    assertThat(replies).map(ShopTest::status).containsOnly(200);
    assertThat(balance("alice")).isEqualTo(1000 - 9 * 5);
    assertThat(balance("bob")).isEqualTo(1000 + 9 * 5);
  }

  @Test
  void eachTickOfTheReportRunsOnOneSeller() {
    var reports = patiently().until(database::latestReports, latest -> latest.size() >= 2);

    assertThat(reports).map(report -> report.at() / 5000).doesNotHaveDuplicates();
  }

  @Test
  void aNameThatLooksLikeCodeIsJustAName() throws IOException {
    String name = "' + #x + '${a} #{1/0} <b>; -- 茶";
    jdbc.sql("insert into demo_stock (sku, units) values (?, 1)").param(name).update();

    var reply = post(0, "/orders", new Purchase(name, name)).join();

    assertThat(Http.json(reply.body()).path("buyer").asText()).isEqualTo(name);
    assertThat(database.orders(name)).isOne();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /orders    | {"buyer":"ann"}                            | 400 | sku must be 1 to 100
          /orders    | {"sku":"kettle","buyer":"a\\nb"}           | 400 | buyer must be 1 to 100
          /orders    | {"sku":"teapot","buyer":"ann"}             | 404 | No such product
          /stock/teapot/take | {}                                 | 404 | No such product
          /transfers | {"from":"bob","to":"bob","amount":1}       | 400 | different accounts
          /transfers | {"from":"bob","to":"alice","amount":-1}    | 400 | amount must be 1 or more
          /transfers | {"from":"bob","to":"alice","amount":1.5}   | 400 | 1.5
          /transfers | {"from":"bob","to":"carol","amount":1}     | 404 | No such account
          /transfers | {"from":"bob","to":"alice","amount":99999} | 422 | Not enough money
          """)
  void aBadRequestGetsAProblemThatNamesTheCause(String path, String body, int status, String cause)
      throws IOException {
    var reply = Http.post(sellerAddress(0) + path, body).join();

    assertThat(reply.statusCode()).isEqualTo(status);
    assertThat(Http.json(reply.body()).path("detail").asText()).contains(cause);
  }

  private long balance(String account) {
    var query = jdbc.sql("select balance from demo_account where id = ?").param(account);
    return query.query(Long.class).single();
  }

  private static CompletableFuture<HttpResponse<String>> post(
      int seller, String path, Object body) {
    return Http.post(sellerAddress(seller) + path, Json.write(body));
  }

  private static int status(CompletableFuture<HttpResponse<String>> reply) {
    return reply.join().statusCode();
  }
}
