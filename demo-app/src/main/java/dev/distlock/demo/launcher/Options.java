package dev.distlock.demo.launcher;

import static dev.distlock.internal.Text.quote;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Properties;

/** The {@code -Ddemo.*} options. Port 0 is any free port. */
record Options(
    Optional<RedisAddress> redis, Optional<String> database, int sellers, int port, boolean exit) {

  private static final List<String> NAMES =
      List.of("demo.exit", "demo.redis", "demo.database", "demo.sellers", "demo.port");

  static Options from(Properties given) {
    for (String name : given.stringPropertyNames()) {
      if (name.toLowerCase(Locale.ROOT).startsWith("demo.") && !NAMES.contains(name)) {
        throw new DemoException(
            "There is no option %s. There are: %s"
                .formatted(quote(name), String.join(", ", NAMES)));
      }
    }
    return new Options(
        text(given, "demo.redis").map(RedisAddress::parse),
        text(given, "demo.database"),
        Numbers.parse("demo.sellers", given.getProperty("demo.sellers", "3"), 2, 8),
        Numbers.parse("demo.port", given.getProperty("demo.port", "0"), 0, 65_535),
        flag(given, "demo.exit"));
  }

  private static Optional<String> text(Properties given, String name) {
    Optional<String> value = Optional.ofNullable(given.getProperty(name)).map(String::strip);
    // Maven gives "true" for an option without a value.
    if (value.filter(text -> text.isEmpty() || text.equals("true")).isPresent()) {
      throw new DemoException("%s needs an address, as in -D%s=ADDRESS".formatted(name, name));
    }
    return value;
  }

  private static boolean flag(Properties given, String name) {
    String value = given.getProperty(name, "false");
    return switch (value.strip().toLowerCase(Locale.ROOT)) {
      case "", "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw new DemoException(name + " must be true or false, not " + quote(value));
    };
  }
}
