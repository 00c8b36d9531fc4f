package dev.distlock.demo.launcher;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.concurrent.CompletableFuture;

final class Http {

  static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private Http() {}

  static CompletableFuture<HttpResponse<String>> post(String url, String json) {
    var request =
        HttpRequest.newBuilder(URI.create(url))
            .header("Content-Type", "application/json")
            .POST(BodyPublishers.ofString(json));
    return CLIENT.sendAsync(request.build(), BodyHandlers.ofString());
  }

  static HttpResponse<String> get(String url) {
    var request = HttpRequest.newBuilder(URI.create(url)).build();
    return CLIENT.sendAsync(request, BodyHandlers.ofString()).join();
  }

  static JsonNode json(String text) throws IOException {
    return new ObjectMapper().readTree(text);
  }

  /** Posts to a loopback port with the given header lines, which HttpClient would not send. */
  static int statusOfPost(String url, String... headers) throws IOException {
    URI uri = URI.create(url);
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), uri.getPort())) {
      String request =
          "POST %s HTTP/1.1\r\n%s\r\nContent-Length: 0\r\n\r\n"
              .formatted(uri.getPath(), String.join("\r\n", headers));
      socket.getOutputStream().write(request.getBytes(US_ASCII));
      var reply = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
      return Integer.parseInt(reply.readLine().split(" ", -1)[1]);
    }
  }
}
