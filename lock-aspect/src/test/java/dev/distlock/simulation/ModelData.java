package dev.distlock.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** A Redis database: the commands on keys that the scripts use. */
final class ModelData {
  private static final long FOREVER = Long.MAX_VALUE;

  /** A string is a hash with the one field "". */
  private final Map<String, Map<String, String>> values = new LinkedHashMap<>();

  private final Map<String, Long> expiries = new LinkedHashMap<>();

  /** Rises with every command, as a replication offset does with every write. */
  long offset;

  ModelData copy() {
    ModelData copy = new ModelData();
    values.forEach((key, hash) -> copy.values.put(key, new LinkedHashMap<>(hash)));
    copy.expiries.putAll(expiries);
    copy.offset = offset;
    return copy;
  }

  /** Migrates a slot. Times to live travel as durations, as with {@code MIGRATE}. */
  void moveSlot(int slot, ModelData target, long clockGapMillis) {
    for (String key : List.copyOf(values.keySet())) {
      if (ClusterSlotHashUtil.calculateSlot(key.getBytes(ISO_8859_1)) == slot) {
        target.values.put(key, values.get(key));
        target.expiries.compute(
            key, (k, old) -> expiries.containsKey(k) ? expiries.get(k) + clockGapMillis : null);
        delete(key);
      }
    }
  }

  /** Deletes some of the keys that have an expiry, and returns how many. */
  int evict(Dice dice) {
    List<String> victims = expiries.keySet().stream().filter(key -> dice.percent(50)).toList();
    victims.forEach(this::delete);
    return victims.size();
  }

  Object run(List<String> words, long now) {
    offset++;
    expiries.entrySet().stream()
        .filter(entry -> entry.getValue() < now)
        .map(Map.Entry::getKey)
        .toList()
        .forEach(this::delete);
    String key = words.get(1);
    List<String> args = words.subList(2, words.size());
    Map<String, String> hash = values.getOrDefault(key, new HashMap<>());
    return switch (words.get(0)) {
      case "GET" -> hash.get("");
      case "SET" -> set(key, args, now);
      case "DEL" -> delete(key);
      case "EXISTS" -> words.stream().skip(1).filter(values::containsKey).count();
      case "PTTL" -> hash.isEmpty() ? -2 : expiries.getOrDefault(key, FOREVER) - now;
      case "PEXPIRE" -> {
        expiries.compute(
            key, (k, old) -> hash.isEmpty() ? null : now + Long.parseLong(args.get(0)));
        yield hash.isEmpty() ? 0 : 1;
      }
      case "HGET" -> hash.get(args.get(0));
      case "HMGET" -> args.stream().map(hash::get).toList();
      case "HEXISTS" -> hash.containsKey(args.get(0)) ? 1 : 0;
      case "HKEYS" -> List.copyOf(hash.keySet());
      case "HGETALL" ->
          hash.entrySet().stream().flatMap(e -> Stream.of(e.getKey(), e.getValue())).toList();
      case "HSET" ->
          values.computeIfAbsent(key, k -> new LinkedHashMap<>()).put(args.get(0), args.get(1))
                  == null
              ? 1
              : 0;
      case "HDEL" -> {
        long removed = args.stream().filter(field -> hash.remove(field) != null).count();
        if (hash.isEmpty()) {
          delete(key);
        }
        yield removed;
      }
      default -> throw new AssertionError("The released ACL does not allow " + words.get(0));
    };
  }

  private Object set(String key, List<String> args, long now) {
    String old = values.getOrDefault(key, Map.of()).get("");
    List<String> options = args.subList(1, args.size());
    if (options.contains(old == null ? "XX" : "NX")) {
      return null;
    }
    values.put(key, new LinkedHashMap<>(Map.of("", args.get(0))));
    if (options.contains("PX")) {
      expiries.put(key, now + Long.parseLong(options.get(options.indexOf("PX") + 1)));
    } else if (!options.contains("KEEPTTL")) {
      expiries.remove(key);
    }
    return options.contains("GET") ? old : "OK";
  }

  private int delete(String key) {
    expiries.remove(key);
    return values.remove(key) == null ? 0 : 1;
  }
}
