package dev.distlock.autoconfigure;

import dev.distlock.LockOptions;
import dev.distlock.internal.declaration.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.Ordered;

/**
 * The settings under {@code distributed-lock}. A name that is not one of them stops start-up.
 *
 * <p>Values are bound as text: Boot would read a bare {@code 30} as milliseconds, and report an
 * empty value as an unknown name.
 */
@ConfigurationProperties(prefix = "distributed-lock", ignoreUnknownFields = false)
public final class DistributedLockProperties {

  private static final Duration LONGEST = Duration.ofDays(365);
  private static final Pattern AT_MOST_ONE_HASH_TAG = Pattern.compile("[^{]*(\\{[^{}]+}[^{]*)?");
  private static final Pattern CLASS_AND_METHOD =
      Pattern.compile("(\\p{javaJavaIdentifierPart}+\\.)+(\\p{javaJavaIdentifierPart}+|<init>)");

  /** Where locks are kept. */
  public enum Store {
    /** In Redis, where every process respects them. */
    REDIS,

    /** In this process only: for tests. */
    LOCAL
  }

  /**
   * Text put before every lock's key in Redis. May be empty, or hold one hash tag such as "{app}:".
   */
  private final String keyPrefix;

  /** How long to wait in line for a busy lock, such as 500ms or 2s. 0 fails fast. */
  private final Duration waitTime;

  /** How long a lock outlives a holder that died. It is renewed while the holder runs. */
  private final Duration leaseTime;

  /** How long a key may be held before its lock counts as lost. 0 means no limit. */
  private final Duration maxHoldTime;

  /** How long to wait for an answer from Redis; 100ms or more. */
  private final Duration redisTimeout;

  /**
   * How many replicas must acknowledge each lock. With fewer, locks are unavailable. "auto" and 0
   * wait for none: the holders put their locks back after a failover.
   */
  private final OptionalInt replicaAcks;

  /**
   * How long a node keeps its locks without Redis, and how long a recovery waits for an absent
   * node; 10s or more.
   */
  private final Duration sessionTime;

  /** Whether a locked method must see what the previous holder wrote to the database. */
  private final boolean freshReads;

  /**
   * Methods, by class and name, whose calls through "this" to a locked method are meant to take no
   * lock, such as com.acme.Orders.importAll.
   */
  private final List<String> allowSelfCalls;

  /** Where locks are kept. "local" excludes only the threads of this process, and is for tests. */
  private final Store store;

  /**
   * Order of the lock's advice. The default is inside method security, and outside Spring Retry,
   * caching and transactions.
   */
  private final int order;

  DistributedLockProperties(
      @DefaultValue("lock:") String keyPrefix,
      @DefaultValue("0") String waitTime,
      @DefaultValue("30s") String leaseTime,
      @DefaultValue("0") String maxHoldTime,
      @DefaultValue("2s") String redisTimeout,
      @DefaultValue("auto") String replicaAcks,
      @DefaultValue("30s") String sessionTime,
      @DefaultValue("true") String freshReads,
      @DefaultValue List<String> allowSelfCalls,
      @DefaultValue("redis") String store,
      @DefaultValue("" + (Ordered.LOWEST_PRECEDENCE - 1000)) String order) {
    LockOptions ranges = LockOptions.defaults();
    this.keyPrefix = read("key-prefix", keyPrefix, DistributedLockProperties::parsePrefix);
    this.waitTime =
        read(
            "wait-time",
            waitTime,
            text -> ranges.withWaitTime(Durations.parse(text)).waitTime().orElseThrow());
    this.leaseTime =
        read(
            "lease-time",
            leaseTime,
            text -> ranges.withLeaseTime(Durations.parse(text)).leaseTime().orElseThrow());
    this.maxHoldTime =
        read(
            "max-hold-time",
            maxHoldTime,
            text -> ranges.withMaxHoldTime(Durations.parse(text)).maxHoldTime().orElseThrow());
    this.redisTimeout = read("redis-timeout", redisTimeout, text -> parseAtLeast(text, "100ms"));
    this.sessionTime = read("session-time", sessionTime, text -> parseAtLeast(text, "10s"));
    this.freshReads = read("fresh-reads", freshReads, DistributedLockProperties::parseSwitch);
    this.allowSelfCalls =
        allowSelfCalls.stream()
            .filter(text -> !text.isBlank())
            .map(text -> read("allow-self-calls", text, DistributedLockProperties::parseMethod))
            .toList();
    this.replicaAcks = read("replica-acks", replicaAcks, DistributedLockProperties::parseAcks);
    this.store = read("store", store, DistributedLockProperties::parseStore);
    this.order = read("order", order, DistributedLockProperties::parseOrder);
  }

  /** Returns the text before every key in Redis. */
  public String keyPrefix() {
    return keyPrefix;
  }

  /** Returns the wait time of locks that name none. */
  public Duration waitTime() {
    return waitTime;
  }

  /** Returns the lease time of locks that name none. */
  public Duration leaseTime() {
    return leaseTime;
  }

  /** Returns the longest hold of locks that name none; zero for no limit. */
  public Duration maxHoldTime() {
    return maxHoldTime;
  }

  /** Returns how long to wait for an answer from Redis. */
  public Duration redisTimeout() {
    return redisTimeout;
  }

  /** Returns how many replicas must acknowledge a lock; empty for {@code auto}. */
  public OptionalInt replicaAcks() {
    return replicaAcks;
  }

  /** Returns how long a node keeps its locks without Redis. */
  public Duration sessionTime() {
    return sessionTime;
  }

  /** Returns whether reads are kept fresh under locks that do not say. */
  public boolean freshReads() {
    return freshReads;
  }

  /** Returns the methods that may call a locked one through {@code this}, as Class.method. */
  public List<String> allowSelfCalls() {
    return allowSelfCalls;
  }

  /** Returns where locks are kept. */
  public Store store() {
    return store;
  }

  /** Returns the order of the lock's advice. */
  public int order() {
    return order;
  }

  private static <T> T read(String name, String text, Function<String, T> parser) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException refused) {
      throw new InvalidConfigurationPropertyValueException(
          "distributed-lock." + name, text, refused.getMessage() + ".");
    }
  }

  private static String parsePrefix(String text) {
    if (text.contains("#{")) {
      throw new IllegalArgumentException(
          "The prefix is plain text, and #{...} in it is not evaluated. Use a ${...} placeholder, or put the expression in each key");
    }
    if (text.contains("${")) {
      throw new IllegalArgumentException(
          "Its placeholder has no value. Define that property, or give it a default: ${name:default}");
    }
    if (!AT_MOST_ONE_HASH_TAG.matcher(text).matches()) {
      throw new IllegalArgumentException(
          "Use { only for one complete hash tag that is not empty, such as {app}:");
    }
    return text;
  }

  private static boolean parseSwitch(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "on", "yes", "1" -> true;
      case "false", "off", "no", "0" -> false;
      default -> throw new IllegalArgumentException("Write true or false");
    };
  }

  private static String parseMethod(String text) {
    String name = text.replaceFirst("#|::", ".").replace("()", "");
    if (!CLASS_AND_METHOD.matcher(name).matches()) {
      throw new IllegalArgumentException(
          "Write the calling method's class and name, without parameters or wildcards, such as com.acme.Orders.importAll");
    }
    return name;
  }

  private static Duration parseAtLeast(String text, String least) {
    Duration time = Durations.parse(text);
    if (time.compareTo(Durations.parse(least)) < 0 || time.compareTo(LONGEST) > 0) {
      throw new IllegalArgumentException("Write a time between " + least + " and 365d");
    }
    return time;
  }

  private static OptionalInt parseAcks(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "auto" -> OptionalInt.empty();
      // YAML hands over an unquoted off or no as false.
      case "off", "no", "none", "false" -> OptionalInt.of(0);
      default -> {
        if (!text.matches("\\+?\\d{1,9}")) {
          throw new IllegalArgumentException("Write auto, off, or a number of replicas such as 1");
        }
        yield OptionalInt.of(Integer.parseInt(text));
      }
    };
  }

  private static Store parseStore(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "redis" -> Store.REDIS;
      case "local" -> Store.LOCAL;
      default -> throw new IllegalArgumentException("Write redis, or local for tests");
    };
  }

  private static int parseOrder(String text) {
    if (!text.matches("[+-]?\\d{1,18}")) {
      throw new IllegalArgumentException("Write a whole number, or leave the setting out");
    }
    long order = Long.parseLong(text);
    if (order >= Ordered.LOWEST_PRECEDENCE) {
      throw new IllegalArgumentException(
          "Use a number below @Transactional's 2147483647, so that the lock is taken first");
    }
    if (order <= Ordered.HIGHEST_PRECEDENCE + 1) {
      throw new IllegalArgumentException(
          "Use a higher number: Spring needs the two lowest for advice that precedes every aspect");
    }
    return (int) order;
  }
}
