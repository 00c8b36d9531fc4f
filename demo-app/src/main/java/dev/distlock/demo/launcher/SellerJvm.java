package dev.distlock.demo.launcher;

import static java.util.stream.Collectors.joining;

import dev.distlock.demo.seller.SellerMain;
import dev.distlock.demo.shop.Purchase;
import dev.distlock.testkit.ChildJvm;
import dev.distlock.testkit.Ports;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URLClassLoader;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.function.Consumer;

/** One process that runs {@link SellerMain}, and the ways to talk to it. */
final class SellerJvm {

  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final Duration FOR_GOOD = Duration.ofDays(36_500);
  private static final int WARM_UP_ATTEMPTS = 5;
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  private final ChildJvm child;
  private volatile String address = "";

  SellerJvm(Map<String, String> settings, Path scratch) {
    child =
        ChildJvm.of(SellerMain.class)
            .classPath(classPath())
            .jvmArgs("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
            .jvmArgs("-Djava.io.tmpdir=" + scratch)
            .start();
    child.send(Json.write(settings));
  }

  /** Inside Maven, the JVM's class path is Maven's own. */
  private static String classPath() {
    return SellerJvm.class.getClassLoader() instanceof URLClassLoader maven
        ? Arrays.stream(maven.getURLs())
            .map(url -> Path.of(URI.create(url.toString())).toString())
            .collect(joining(File.pathSeparator))
        : System.getProperty("java.class.path");
  }

  /** Waits until the seller can take a lock, or kills it. Its later output goes to the reader. */
  void awaitReady(Consumer<String> reader) {
    try {
      String ready = child.awaitLine(SellerMain.READY, PATIENCE);
      address = "http://" + Ports.HOST + ":" + ready.substring(SellerMain.READY.length());
      Threads.EACH_ITS_OWN.execute(() -> forwardOutput(reader));
      warmUp();
    } catch (IOException | InterruptedException | RuntimeException e) {
      child.kill();
      throw new DemoException(String.valueOf(e.getMessage()));
    }
  }

  private void forwardOutput(Consumer<String> reader) {
    while (true) {
      String line;
      try {
        line = child.awaitLine("", FOR_GOOD);
      } catch (IllegalStateException ended) {
        return;
      }
      reader.accept(line);
    }
  }

  /** A 404 has been through the lock and the database, which keeps that cost out of a rush. */
  private void warmUp() throws IOException, InterruptedException {
    var nothing = new Purchase("warm-up-" + pid(), "nobody");
    for (int attempt = 0; attempt < WARM_UP_ATTEMPTS; attempt++) {
      if (post("/orders", nothing) == 404) {
        return;
      }
    }
    throw new DemoException("it cannot use its Redis or its database: see its log above");
  }

  int post(String path, Object body) throws IOException, InterruptedException {
    var request =
        HttpRequest.newBuilder(URI.create(address + path))
            .timeout(PATIENCE)
            .header("Content-Type", "application/json")
            .POST(BodyPublishers.ofString(Json.write(body)));
    return HTTP.send(request.build(), BodyHandlers.discarding()).statusCode();
  }

  String address() {
    return address;
  }

  long pid() {
    return child.pid();
  }

  boolean isAlive() {
    return child.isAlive();
  }

  void kill() {
    child.kill();
  }
}
