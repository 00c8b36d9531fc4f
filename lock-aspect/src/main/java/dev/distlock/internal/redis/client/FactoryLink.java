package dev.distlock.internal.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConnection;
import org.springframework.data.redis.connection.RedisClusterNode;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisScriptingCommands;
import org.springframework.data.redis.connection.ReturnType;

/** A connection from the application's factory. Its commands block its thread. */
record FactoryLink(RedisConnection connection, LinkThread thread) implements RedisLink {

  @Override
  public void execute(Runnable task) {
    thread.execute(task);
  }

  @Override
  public CompletableFuture<List<Object>> eval(
      String script, boolean byDigest, List<byte[]> keys, List<byte[]> args) {
    RedisScriptingCommands scripts = connection.scriptingCommands();
    byte[][] all = Stream.concat(keys.stream(), args.stream()).toArray(byte[][]::new);
    return run(
        () ->
            byDigest
                ? scripts.evalSha(script, ReturnType.MULTI, keys.size(), all)
                : scripts.eval(script.getBytes(UTF_8), ReturnType.MULTI, keys.size(), all));
  }

  @Override
  public CompletableFuture<List<String>> call(String command, String... args) {
    return CompletableFuture.failedFuture(
        new UnsupportedOperationException(command + " needs a connection of the library's own"));
  }

  @Override
  public CompletableFuture<SlotMap> clusterSlots(Address informant) {
    return run(((RedisClusterConnection) connection)::clusterGetNodes)
        .thenApply(FactoryLink::slotsOf);
  }

  private static SlotMap slotsOf(Iterable<RedisClusterNode> nodes) {
    List<SlotMap.Range> ranges = new ArrayList<>();
    for (RedisClusterNode node : nodes) {
      int port = Objects.requireNonNullElse(node.getPort(), 0);
      Address address = new Address(String.valueOf(node.getHost()), port);
      for (int slot : node.getSlotRange().getSlotsArray()) {
        ranges.add(new SlotMap.Range(slot, slot, address));
      }
    }
    return new SlotMap(ranges, List.of());
  }

  private <T> CompletableFuture<T> run(Supplier<@Nullable T> command) {
    return isOpen()
        ? CompletableFuture.supplyAsync(() -> requireNonNull(command.get()), Runnable::run)
        : CompletableFuture.failedFuture(new IllegalStateException("the connection is closed"));
  }

  @Override
  public boolean isOpen() {
    return !thread.isStopped();
  }

  @Override
  public void close() {
    thread.stop(connection::close);
  }
}
