package dev.distlock.demo.launcher;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs one rush at a time, and keeps the latest with the lock off and the latest with it on. */
final class Rushes {

  record View(Rush.@Nullable View off, Rush.@Nullable View on) {}

  private final Fleet fleet;
  private final Database database;
  private @Nullable Rush off;
  private @Nullable Rush on;

  Rushes(Fleet fleet, Database database) {
    this.fleet = fleet;
    this.database = database;
  }

  synchronized CompletableFuture<Outcome> start(Plan plan) {
    Rush rush = prepare(plan);
    if (plan.locked()) {
      on = rush;
    } else {
      off = rush;
    }
    return rush.start();
  }

  /** Kills the holder in the running rush, or else a third of the way into a new one. */
  synchronized void killHolder(int units, int buyers) {
    if (on != null && on.isRunning()) {
      on.killer().killAfter(0);
      return;
    }
    Rush rush = prepare(new Plan(true, units, buyers));
    rush.killer().killAfter(Math.min(units, buyers) / 3);
    on = rush;
    rush.start();
  }

  private Rush prepare(Plan plan) {
    if ((off != null && off.isRunning()) || (on != null && on.isRunning())) {
      throw new DemoException("A rush is running. Wait for it to end.");
    }
    List<Seller> sellers = fleet.up();
    if (sellers.isEmpty()) {
      throw new DemoException("No seller is up. Restart one first.");
    }
    return new Rush(plan, sellers, database);
  }

  synchronized View view() {
    return new View(off == null ? null : off.view(), on == null ? null : on.view());
  }
}
