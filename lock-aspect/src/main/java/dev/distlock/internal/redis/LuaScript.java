package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.regex.Matcher.quoteReplacement;

import dev.distlock.internal.redis.client.RedisLink;
import dev.distlock.internal.redis.recovery.Timing;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** A Lua file of this package, with its includes and the constants that it shares with Java. */
record LuaScript(String source, String sha) {

  private static final Pattern INCLUDE = Pattern.compile("(?m)^--#include (\\S+)$");

  static final LuaScript LOCKS = load("locks.lua");
  static final LuaScript ROLL = load("roll.lua");
  static final LuaScript PEEK = load("peek.lua");

  private static LuaScript load(String file) {
    String source =
        INCLUDE
            .matcher(read(file))
            .replaceAll(line -> quoteReplacement(read(line.group(1))))
            .replace("$PLACE_MILLIS", "" + GrantChannel.PLACE_MILLIS)
            .replace("$REPLICA_MEMORY_MILLIS", "" + NANOSECONDS.toMillis(Timing.REPLICA_MEMORY));
    return new LuaScript(source, RedisScript.of(source).getSha1());
  }

  private static String read(String file) {
    return RedisScript.of(new ClassPathResource(file, LuaScript.class)).getScriptAsString();
  }

  CompletableFuture<List<Object>> bySource(RedisLink link, List<byte[]> keys, List<byte[]> args) {
    return link.eval(source, /* byDigest= */ false, keys, args);
  }

  CompletableFuture<List<Object>> byDigest(RedisLink link, List<byte[]> keys, List<byte[]> args) {
    return link.eval(sha, /* byDigest= */ true, keys, args);
  }

  static List<byte[]> encode(List<String> args) {
    return args.stream().map(word -> word.getBytes(UTF_8)).toList();
  }
}
