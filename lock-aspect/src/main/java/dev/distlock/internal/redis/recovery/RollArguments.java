package dev.distlock.internal.redis.recovery;

import java.util.ArrayList;
import java.util.List;

/** The arguments of {@code roll.lua}: pairs of a name and a value. Its header lists them. */
final class RollArguments {
  private final List<String> words = new ArrayList<>();

  void put(String name, String value) {
    words.add(name);
    words.add(value);
  }

  void put(String name, long value) {
    put(name, Long.toString(value));
  }

  void put(String name, boolean value) {
    put(name, value ? "1" : "0");
  }

  List<String> words() {
    return List.copyOf(words);
  }
}
