package dev.distlock.internal.redis;

import static java.util.stream.Collectors.joining;

import dev.distlock.internal.Futures;
import dev.distlock.internal.Text;
import dev.distlock.internal.store.Detail;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Code;
import dev.distlock.internal.store.StoreFault.Kind;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;

/** Reads errors by Redis's own words, which every driver passes on. */
final class RedisErrors {
  static final String CHECK_SETTINGS = "Check spring.data.redis.*, or your @LockConnectionFactory";
  static final String USE_ONE_SHARD =
      "Stop all nodes, and then set distributed-lock.key-prefix: \"{lock}:\", which keeps all locks in one shard";
  private static final String SEVERAL_SHARDS =
      ". This address has several shards behind it. "
          + USE_ONE_SHARD
          + ". If it is set already, take the braces out of the lock's key";
  private static final String SCRIPT_CHECK = ". Switch off script_check_enable in the proxy";
  private static final String ACL = ". Allow it in the Redis user's ACL";
  private static final String NEEDS_COMMAND =
      ". Locks need every command that is named here. Allow it in the Redis user's ACL, or give"
          + " @LockConnectionFactory a server that runs it, such as Redis 6.2 or later";
  private static final String OTHER_DATA =
      ". Other data uses this key: change the key. To change distributed-lock.key-prefix instead, stop all nodes first";

  /** An error after which the script has done nothing. */
  private record Rule(Pattern words, Kind kind, Code code, String advice) {
    static Rule passing(String words, Code code) {
      return new Rule(Pattern.compile(words), Kind.REFUSED, code, "");
    }

    /** For an error that recurs until someone takes the advice. */
    static Rule lasting(String words, Code code, String advice) {
      return new Rule(Pattern.compile(words), Kind.PERMANENT, code, advice);
    }
  }

  private static final String NO_SCRIPTS =
      "(?i)(NOPERM .*permissions to run the|ERR (unknown|unsupported) command) .?eval(sha)?\\b";

  private static final List<Rule> RULES =
      List.of(
          Rule.lasting("NOCOMMAND ", Code.UNFIT, NEEDS_COMMAND),
          Rule.lasting(NO_SCRIPTS, Code.UNFIT, NEEDS_COMMAND),
          Rule.passing("FORGOT ", Code.RECOVERY),
          Rule.passing("NOCOUNTER ", Code.NO_COUNTER),
          Rule.passing("(MOVED|CLUSTERDOWN) ", Code.REROUTED),
          Rule.passing("(READONLY|MASTERDOWN) ", Code.DEMOTED),
          Rule.passing("(ASK|TRYAGAIN|BUSY|LOADING|OOM|MISCONF|NOREPLICAS|NOSCRIPT) ", Code.OTHER),
          Rule.lasting("CROSSSLOT |ERR .*keys must (be )?in same slot", Code.UNFIT, SEVERAL_SHARDS),
          Rule.lasting("ERR bad lua script for redis cluster", Code.UNFIT, SCRIPT_CHECK),
          Rule.lasting("NOPERM |ACL failure|user executing the script", Code.OTHER, ACL));

  /** Only for one operation's error. A whole call that fails so may have done part of its work. */
  private static final Rule WRONG_TYPE = Rule.lasting("WRONGTYPE ", Code.OTHER, OTHER_DATA);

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
    Throwable whole = shown.equals(error) ? null : new Detail(Text.quote(error));
    return Stream.concat(Stream.of(WRONG_TYPE), RULES.stream())
        .filter(rule -> rule.words.matcher(error).find())
        .map(rule -> new StoreFault(rule.kind(), rule.code, answer + rule.advice, whole))
        .findFirst()
        .orElseGet(() -> new StoreFault(Kind.REFUSED, answer, whole));
  }

  static StoreFault ofConnect(Throwable failure) {
    String message = "cannot connect to Redis" + wordsOfRedis(failure) + ". " + CHECK_SETTINGS;
    return new StoreFault(
        Kind.REFUSED, message, isOutOfReach(failure) ? oneLine(failure) : failure);
  }

  /** Jedis keeps the failure at each of a host's addresses as a suppressed exception. */
  private static boolean isOutOfReach(Throwable failure) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return Stream.concat(Stream.of(root), Stream.of(root.getSuppressed()))
        .anyMatch(
            reason ->
                reason instanceof ConnectException
                    || reason instanceof NoRouteToHostException
                    || reason instanceof UnknownHostException
                    || reason instanceof SocketTimeoutException);
  }

  /**
   * Keeps the driver's words, which name the address, without its stack traces. Those say nothing
   * about an absent server, and an application would log them with every refused call.
   */
  private static Detail oneLine(Throwable failure) {
    Throwable outermost = Futures.cause(failure);
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return new Detail(
        Stream.concat(Stream.of(outermost, root), Stream.of(root.getSuppressed()))
            .map(reason -> Objects.requireNonNullElse(reason.getMessage(), reason.toString()))
            .distinct()
            .collect(joining(": ")));
  }

  /**
   * Returns Redis's error without its addresses, or nothing if the failure is the driver's own.
   * Callers may pass a message on to their clients, and drivers name hosts in too many ways to hide
   * them.
   */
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
