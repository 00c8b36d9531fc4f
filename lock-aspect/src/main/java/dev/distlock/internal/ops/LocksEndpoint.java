package dev.distlock.internal.ops;

import static java.util.Comparator.comparingInt;

import dev.distlock.LockKeyException;
import dev.distlock.LockStatus;
import dev.distlock.internal.Text;
import dev.distlock.internal.Waits;
import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.recovery.RollStatus;
import dev.distlock.internal.store.KeyStatus;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.DeleteOperation;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.lang.Nullable;

/**
 * Shows who holds what, frees a key by force, and gives up on a node. The key is a query parameter:
 * servers refuse or rewrite slashes, semicolons and dots in a path.
 */
@Endpoint(id = "distributedlocks", defaultAccess = Access.READ_ONLY)
public final class LocksEndpoint {

  private static final Log LOG = LogFactory.getLog(LocksEndpoint.class);
  private static final int MAX_LISTED = 100;
  private static final Comparator<KeyActivity> BUSIEST_FIRST =
      comparingInt(KeyActivity::waiters).thenComparingLong(KeyActivity::heldMillis).reversed();

  private final LockRuntime runtime;

  public LocksEndpoint(LockRuntime runtime) {
    this.runtime = runtime;
  }

  /** Only Spring's own {@code Nullable} makes a parameter optional on both Boot 3 and Boot 4. */
  @ReadOperation
  @RegisterReflectionForBinding({KeyActivity.class, RollStatus.class, LockStatus.Holder.class})
  public Map<String, Object> locks(@Nullable String key) {
    return OperationResponseBody.of(key == null ? describeNode() : describe(checked(key)));
  }

  @DeleteOperation
  public Map<String, Object> force(@Nullable String key, @Nullable String node) {
    if (key != null && node == null) {
      return OperationResponseBody.of(Map.of("key", key, "freed", free(key)));
    } else if (node != null && key == null) {
      return OperationResponseBody.of(Map.of("node", node, "awaited", giveUpOn(node)));
    }
    String problem = "Give either a key to free, or a node to give up on";
    throw new InvalidEndpointRequestException(problem, problem);
  }

  /** What this node holds and waits for. The totals cover every key, listed or not. */
  private Map<String, Object> describeNode() {
    List<KeyActivity> activity = runtime.engine().activity();
    Map<String, Object> report = new LinkedHashMap<>();
    report.put("keys", activity.size());
    report.put("holders", activity.stream().mapToInt(KeyActivity::holders).sum());
    report.put("waiters", activity.stream().mapToInt(KeyActivity::waiters).sum());
    report.put("losses", runtime.engine().losses());
    report.put("locks", activity.stream().sorted(BUSIEST_FIRST).limit(MAX_LISTED).toList());
    report.put(
        "rolls", runtime.store() instanceof RedisLockStore redis ? redis.rolls() : List.of());
    return report;
  }

  /** Who has the key, on any node. */
  private Map<String, Object> describe(String key) {
    Optional<KeyStatus> taken = Waits.valueOf(runtime.store().inspect(key));
    KeyStatus stored = taken.orElse(new KeyStatus(false, List.of(), 0, 0));
    LockStatus status = new KeyInspector(runtime).describe(key, stored);
    Map<String, Object> report = new LinkedHashMap<>();
    report.put("key", key);
    report.put("held", taken.isPresent());
    report.put("shared", status.shared());
    report.put("holders", status.holders());
    report.put("millisLeft", stored.millisLeft());
    report.put("lineLength", status.lineLength());
    report.put("waitersOnThisNode", status.waitersOnThisNode());
    return report;
  }

  /** Returns whether a recovery was waiting for the node. */
  private boolean giveUpOn(String node) {
    boolean awaited = runtime.store() instanceof RedisLockStore store && store.giveUpOn(node);
    if (awaited) {
      LOG.warn("Node " + Text.quote(node) + " was given up through the endpoint");
    }
    return awaited;
  }

  /** Returns whether anyone had the key. */
  private boolean free(String key) {
    boolean freed = Waits.valueOf(runtime.store().evict(checked(key)));
    if (freed) {
      LOG.warn("Lock " + Text.quote(key) + " was forced free through the endpoint");
    }
    return freed;
  }

  private static String checked(String key) {
    try {
      return KeyLimits.checked(List.of(key)).get(0);
    } catch (LockKeyException e) {
      String problem = String.valueOf(e.getMessage());
      throw new InvalidEndpointRequestException(problem, problem);
    }
  }
}
