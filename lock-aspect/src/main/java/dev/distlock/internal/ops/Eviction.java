package dev.distlock.internal.ops;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisServerCommands;

/**
 * What Redis does when its memory is full.
 *
 * @param policy in a cluster, each policy that some node has
 */
record Eviction(String policy, boolean canDropLocks) {

  /** Blocks. Empty if Redis denies both {@code INFO} and {@code CONFIG}. */
  static Optional<Eviction> read(RedisConnectionFactory factory) {
    try (RedisConnection connection = factory.getConnection()) {
      RedisServerCommands server = connection.serverCommands();
      return ask(() -> server.info("memory"), "maxmemory_policy")
          .or(() -> ask(() -> server.getConfig("maxmemory*"), "maxmemory-policy"));
    }
  }

  private static Optional<Eviction> ask(Supplier<@Nullable Properties> command, String field) {
    try {
      return Optional.ofNullable(command.get()).flatMap(reply -> parse(reply, field));
    } catch (DataAccessException denied) {
      return Optional.empty();
    }
  }

  private static Optional<Eviction> parse(Properties reply, String field) {
    // A cluster connection puts each node's address before the name.
    List<String> nodes =
        reply.stringPropertyNames().stream()
            .filter(name -> name.endsWith(field))
            .map(name -> name.substring(0, name.length() - field.length()))
            .toList();
    String policy =
        nodes.stream()
            .map(node -> reply.getProperty(node + field))
            .distinct()
            .sorted()
            .collect(joining(", "));
    boolean canDropLocks =
        nodes.stream()
            .filter(node -> !"0".equals(reply.getProperty(node + "maxmemory")))
            .anyMatch(node -> !"noeviction".equals(reply.getProperty(node + field)));
    return nodes.isEmpty() ? Optional.empty() : Optional.of(new Eviction(policy, canDropLocks));
  }
}
