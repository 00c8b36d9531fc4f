package dev.distlock.demo.launcher;

import dev.distlock.demo.seller.SaleEvent;
import dev.distlock.demo.seller.Stall;
import dev.distlock.demo.shop.Purchase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One place in the fleet. It outlives the JVMs that fill it. */
final class Seller {

  enum State {
    STARTING,
    UP,
    DOWN
  }

  /** The address and the process id are there while the seller is up. */
  record View(String name, State state, @Nullable String address, @Nullable Long pid) {}

  private final String name;
  private final Map<String, String> settings;
  private final Path scratch;
  private final List<SellerJvm> jvms = new ArrayList<>();
  private volatile Consumer<SaleEvent> listener = event -> {};
  private volatile @Nullable SellerJvm jvm;
  private CompletableFuture<Void> started = CompletableFuture.completedFuture(null);

  Seller(String name, Map<String, String> settings, Path scratch) {
    this.name = name;
    this.settings = new HashMap<>(settings);
    this.settings.put("spring.application.name", name);
    this.scratch = scratch;
  }

  String name() {
    return name;
  }

  /** Starts a JVM unless one is running. Completes once the seller is up. */
  synchronized CompletableFuture<Void> start() {
    if (view().state() == State.DOWN) {
      var fresh = new SellerJvm(settings, scratch);
      jvm = fresh;
      jvms.add(fresh);
      started =
          CompletableFuture.runAsync(() -> fresh.awaitReady(this::read), Threads.EACH_ITS_OWN);
    }
    return started;
  }

  /** Returns whether one of these processes was this seller's, and is dead. */
  synchronized boolean diedAsOneOf(List<Long> pids) {
    return jvms.stream().anyMatch(each -> pids.contains(each.pid()) && !each.isAlive());
  }

  private void read(String line) {
    SaleEvent.parse(line).ifPresentOrElse(listener, () -> System.err.println(name + ": " + line));
  }

  synchronized View view() {
    SellerJvm current = jvm;
    if (current == null || !current.isAlive()) {
      return new View(name, State.DOWN, null, null);
    }
    return started.isDone()
        ? new View(name, State.UP, current.address(), current.pid())
        : new View(name, State.STARTING, null, null);
  }

  boolean isUp() {
    return view().state() == State.UP;
  }

  void onSale(Consumer<SaleEvent> listener) {
    this.listener = listener;
  }

  /** Returns the HTTP status. */
  int buy(Purchase purchase, boolean locked) throws IOException, InterruptedException {
    SellerJvm current = jvm;
    if (current == null) {
      throw new IOException(name + " has not been started");
    }
    return current.post(locked ? "/orders" : "/unlocked/orders", purchase);
  }

  /** Returns once the rule is in force. */
  void stall(Stall.Rule rule) {
    SellerJvm current = jvm;
    try {
      if (current != null && isUp()) {
        current.post(Stall.PATH, rule);
      }
    } catch (IOException | InterruptedException dead) {
      // A dead seller has no checkout to stop.
    }
  }

  void kill() {
    SellerJvm current = jvm;
    if (current != null) {
      current.kill();
    }
  }
}
