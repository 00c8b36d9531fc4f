package dev.distlock.deployments;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.distlock.testkit.Ports;
import dev.distlock.testkit.RedisDeployment;
import dev.distlock.testkit.RedisServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.springframework.util.FileSystemUtils;
import redis.clients.jedis.SslOptions;

/** A server that asks for a client certificate. Both sides use the same self-signed one. */
final class TlsRedis implements RedisDeployment {

  private static final String PASSWORD = "changeit";

  private final int port = Ports.free();
  private final Path directory;
  private final String certificate;
  private final String key;
  private final RedisServer redis;

  TlsRedis() throws IOException, InterruptedException, GeneralSecurityException {
    this("ip:" + Ports.HOST);
  }

  /** Takes the one name that the certificate is for, and further arguments of the server. */
  TlsRedis(String name, String... args)
      throws IOException, InterruptedException, GeneralSecurityException {
    directory = Files.createTempDirectory("distlock-tls-");
    KeyStore store = generateKeyStore(name);
    certificate = writePem("CERTIFICATE", store.getCertificate("redis").getEncoded());
    key = writePem("PRIVATE KEY", store.getKey("redis", PASSWORD.toCharArray()).getEncoded());
    redis = startOrSkip(args);
  }

  private RedisServer startOrSkip(String... args) {
    try {
      List<String> all =
          new ArrayList<>(List.of("--tls-port", Integer.toString(port), "--tls-key-file", key));
      all.addAll(List.of("--tls-cert-file", certificate, "--tls-ca-cert-file", certificate));
      all.addAll(List.of(args));
      return RedisServer.start(all.toArray(String[]::new));
    } catch (IllegalStateException e) {
      FileSystemUtils.deleteRecursively(directory.toFile());
      assertThat(e).hasMessageContainingAll("tls-port", "Bad directive");
      return abort("This redis-server was built without TLS");
    }
  }

  RedisServer server() {
    return redis;
  }

  /** Returns Jedis's other way to ask for TLS. */
  SslOptions sslOptions() {
    File store = directory.resolve("store.p12").toFile();
    char[] password = PASSWORD.toCharArray();
    return SslOptions.builder()
        .keyStoreType("PKCS12")
        .keystore(store, password)
        .trustStoreType("PKCS12")
        .truststore(store, password)
        .build();
  }

  private KeyStore generateKeyStore(String name)
      throws IOException, InterruptedException, GeneralSecurityException {
    Path file = directory.resolve("store.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    ProcessBuilder builder = new ProcessBuilder(keytool, "-genkeypair", "-keyalg", "EC");
    builder.command().addAll(List.of("-keystore", file.toString(), "-storepass", PASSWORD));
    builder.command().addAll(List.of("-alias", "redis", "-dname", "CN=redis"));
    builder.command().addAll(List.of("-ext", "san=" + name));
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return KeyStore.getInstance(file.toFile(), PASSWORD.toCharArray());
  }

  private String writePem(String type, byte[] content) throws IOException {
    String pem =
        "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
            .formatted(type, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(content));
    return Files.writeString(Files.createTempFile(directory, "", ".pem"), pem).toString();
  }

  @Override
  public Map<String, String> springProperties() {
    return Map.of(
        "spring.data.redis.host",
        Ports.HOST,
        "spring.data.redis.port",
        Integer.toString(port),
        "spring.data.redis.ssl.bundle",
        "redis",
        "spring.ssl.bundle.pem.redis.truststore.certificate",
        "file:" + certificate,
        "spring.ssl.bundle.pem.redis.keystore.certificate",
        "file:" + certificate,
        "spring.ssl.bundle.pem.redis.keystore.private-key",
        "file:" + key);
  }

  @Override
  public void close() {
    redis.close();
    FileSystemUtils.deleteRecursively(directory.toFile());
  }
}
