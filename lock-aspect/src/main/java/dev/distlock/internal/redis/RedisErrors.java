package dev.distlock.internal.redis;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.StoreFault;
import dev.distlock.internal.store.StoreFault.Kind;
import java.util.regex.Pattern;
import org.springframework.core.NestedExceptionUtils;

/** Reads errors by Redis's own words, which every driver passes on. */
final class RedisErrors {

  private static final Pattern NOT_RUN =
      Pattern.compile(
          "(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|MASTERDOWN|BUSY|LOADING|READONLY|OOM|MISCONF|NOREPLICAS"
              + "|NOPERM|NOSCRIPT|CROSSSLOT|FORGOT) ");
  private static final Pattern REROUTED = Pattern.compile("\\b(MOVED|CLUSTERDOWN) ");
  private static final Pattern DEMOTED = Pattern.compile("\\b(READONLY|MASTERDOWN) ");
  private static final Pattern DENIED =
      Pattern.compile("NOPERM |ACL failure|user executing the script");

  private RedisErrors() {}

  static boolean isMissingScript(Throwable failure) {
    return rootMessage(failure).startsWith("NOSCRIPT");
  }

  /** Returns whether Redis answered with this error code. */
  static boolean is(StoreFault fault, String code) {
    return String.valueOf(fault.getMessage()).contains(code + " ");
  }

  /** Classifies the failure of a whole script call. */
  static StoreFault ofCall(Throwable failure) {
    String message = rootMessage(failure);
    return NOT_RUN.matcher(message).lookingAt()
        ? ofReply(message)
        : new StoreFault(Kind.IN_DOUBT, "the call to Redis failed: " + message, failure);
  }

  /** Classifies an error that Redis gave as its answer. */
  static StoreFault ofReply(String error) {
    String answer = "Redis answered " + Text.quote(error);
    if (error.contains("WRONGTYPE ")) {
      return new StoreFault(
          Kind.PERMANENT,
          answer + ". Other data uses this key: change the key or distributed-lock.key-prefix",
          null);
    }
    if (error.contains("CROSSSLOT ")) {
      return new StoreFault(
          Kind.PERMANENT,
          answer
              + ". This address has several shards behind it: set distributed-lock.key-prefix: \"{lock}:\", which keeps all locks in one",
          null);
    }
    return DENIED.matcher(error).find()
        ? new StoreFault(Kind.PERMANENT, answer + ". Allow it in the Redis user's ACL", null)
        : new StoreFault(Kind.REFUSED, answer, null);
  }

  static StoreFault ofConnect(Throwable failure) {
    return new StoreFault(
        Kind.REFUSED,
        "cannot connect to Redis ("
            + rootMessage(failure)
            + "). Check spring.data.redis.*, or your @LockConnectionFactory",
        failure);
  }

  /** Returns whether the cluster's slots are no longer where we thought. */
  static boolean isRerouted(StoreFault fault) {
    return REROUTED.matcher(String.valueOf(fault.getMessage())).find();
  }

  /** Returns whether the server has stopped being a primary. */
  static boolean isDemoted(StoreFault fault) {
    return DEMOTED.matcher(String.valueOf(fault.getMessage())).find();
  }

  private static String rootMessage(Throwable failure) {
    Throwable root = NestedExceptionUtils.getMostSpecificCause(failure);
    return root.getMessage() != null ? root.getMessage() : root.toString();
  }
}
