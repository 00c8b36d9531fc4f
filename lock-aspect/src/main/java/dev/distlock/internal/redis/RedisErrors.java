package dev.distlock.internal.redis;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Reads errors by Redis's own words, which every driver passes on. */
final class RedisErrors {
  static final String CHECK_SETTINGS = "Check spring.data.redis.*, or your @LockConnectionFactory";
  static final String USE_ONE_SHARD =
      "Stop all nodes, and then set distributed-lock.key-prefix: \"{lock}:\", which keeps all locks in one shard";

  /** An error after which the script has done nothing. */
  private record Rule(Pattern words, Kind kind, Code code, String advice) {
    Rule(String words, Kind kind, Code code, String advice) {
      this(Pattern.compile(words), kind, code, advice);
    }
  }

  private static final List<Rule> RULES =
      List.of(
          new Rule("FORGOT ", Kind.REFUSED, Code.RECOVERY, ""),
          new Rule("NOCOUNTER ", Kind.REFUSED, Code.NO_COUNTER, ""),
          new Rule("(MOVED|CLUSTERDOWN) ", Kind.REFUSED, Code.REROUTED, ""),
          new Rule("(READONLY|MASTERDOWN) ", Kind.REFUSED, Code.DEMOTED, ""),
          new Rule(
              "(ASK|TRYAGAIN|BUSY|LOADING|OOM|MISCONF|NOREPLICAS|NOSCRIPT) ",
              Kind.REFUSED,
              Code.OTHER,
              ""),
          new Rule(
              "CROSSSLOT |ERR .*keys must (be )?in same slot",
              Kind.PERMANENT,
              Code.UNFIT,
              ". This address has several shards behind it. "
                  + USE_ONE_SHARD
                  + ". If it is set already, take the braces out of the lock's key"),
          new Rule(
              "ERR bad lua script for redis cluster",
              Kind.PERMANENT,
              Code.UNFIT,
              ". Switch off script_check_enable in the proxy"),
          new Rule(
              "NOPERM |ACL failure|user executing the script",
              Kind.PERMANENT,
              Code.OTHER,
              ". Allow it in the Redis user's ACL"));

  private static final Rule WRONG_TYPE =
      new Rule(
          "WRONGTYPE ",
          Kind.PERMANENT,
          Code.OTHER,
          ". Other data uses this key: change the key. To change distributed-lock.key-prefix instead, stop all nodes first");

  private static final Pattern FROM_REDIS = Pattern.compile("[A-Z]{3,} ");
  private static final Pattern ADDRESS = Pattern.compile("\\S*(:\\d+|\\d+(\\.\\d+){3})\\S*");

  private RedisErrors() {}

  static boolean isMissingScript(Throwable failure) {
    return rootMessage(failure).startsWith("NOSCRIPT");
  }

  /** Classifies the failure of a whole script call. */
  static StoreFault ofCall(Throwable failure) {
    String error = rootMessage(failure);
    return RULES.stream().anyMatch(rule -> rule.words.matcher(error).lookingAt())
        ? ofReply(error)
        : new StoreFault(
            Kind.IN_DOUBT, "the call to Redis failed" + wordsOfRedis(failure), failure);
  }

  /** Classifies an error that Redis gave as its answer. */
  static StoreFault ofReply(String error) {
    String shown = ADDRESS.matcher(error).replaceAll("...");
    String answer = "Redis answered " + Text.quote(shown);
    Throwable whole = shown.equals(error) ? null : StoreFault.detail(Text.quote(error));
    return Stream.concat(Stream.of(WRONG_TYPE), RULES.stream())
        .filter(rule -> rule.words.matcher(error).find())
        .map(rule -> new StoreFault(rule.kind, rule.code, answer + rule.advice, whole))
        .findFirst()
        .orElseGet(() -> new StoreFault(Kind.REFUSED, answer, whole));
  }

  static StoreFault ofConnect(Throwable failure) {
    return new StoreFault(
        Kind.REFUSED,
        "cannot connect to Redis" + wordsOfRedis(failure) + ". " + CHECK_SETTINGS,
        failure);
  }

  /** A driver's own words name hosts in too many ways to be shown to a caller. */
  static String wordsOfRedis(Throwable failure) {
    String error = rootMessage(failure);
    return FROM_REDIS.matcher(error).lookingAt()
        ? ": " + Text.quote(ADDRESS.matcher(error).replaceAll("..."))
        : "";
  }

  private static String rootMessage(Throwable failure) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return root.getMessage() != null ? root.getMessage() : root.toString();
  }
}
