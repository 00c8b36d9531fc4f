package dev.distlock.demo.launcher;

import dev.distlock.demo.seller.SaleEvent;
import dev.distlock.demo.shop.Purchase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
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

  synchronized CompletableFuture<Void> start() {
    if (view().state() != State.DOWN) {
      throw new DemoException(name + " is already running");
    }
    var fresh = new SellerJvm(settings, scratch);
    jvm = fresh;
    started = CompletableFuture.runAsync(() -> fresh.awaitReady(this::read), Threads.EACH_ITS_OWN);
    return started;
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

  /** Makes the product's next checkout stop where it is; an empty name calls that off. */
  void stallOn(String sku) {
    SellerJvm current = jvm;
    try {
      if (current != null) {
        current.send(sku);
      }
    } catch (UncheckedIOException dead) {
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
