package dev.distlock.demo.launcher;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** What the page can see and do. */
record Controls(Fleet fleet, Rushes rushes, Database database) {

  record State(List<Seller.View> sellers, Rushes.View rushes, List<Database.Report> reports) {}

  State state() {
    return new State(
        fleet.sellers().stream().map(Seller::view).toList(),
        rushes.view(),
        database.latestReports());
  }

  /** By path. Each takes the request's query parameters, and returns once its work has begun. */
  Map<String, Consumer<Map<String, String>>> actions() {
    return Map.of(
        "/rush/off", query -> rushes.start(new Plan(false, units(query), buyers(query))),
        "/rush/on", query -> rushes.start(new Plan(true, units(query), buyers(query))),
        "/kill", query -> rushes.killHolder(units(query), buyers(query)),
        "/restart", query -> restart(fleet.named(query.getOrDefault("seller", ""))));
  }

  private static void restart(Seller seller) {
    seller
        .start()
        .exceptionally(
            failure -> {
              System.err.println(seller.name() + " did not start: " + failure.getMessage());
              return null;
            });
  }

  private static int units(Map<String, String> query) {
    return Numbers.parse("Units", query.getOrDefault("units", ""), 1, 200);
  }

  private static int buyers(Map<String, String> query) {
    return Numbers.parse("Buyers", query.getOrDefault("buyers", ""), 1, 500);
  }
}
