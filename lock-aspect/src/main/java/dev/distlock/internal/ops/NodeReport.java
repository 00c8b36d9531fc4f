package dev.distlock.internal.ops;

import static java.util.Comparator.comparingInt;

import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import dev.distlock.internal.redis.recovery.RollStatus;
import java.util.Comparator;
import java.util.List;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/**
 * What this node holds and waits for. The totals cover every key.
 *
 * @param locks the keys with the most waiters, and then the longest held
 * @param rolls one for each primary
 */
public record NodeReport(
    int keys,
    int holders,
    int waiters,
    long losses,
    List<KeyActivity> locks,
    List<RollStatus> rolls)
    implements OperationResponseBody {

  private static final int MAX_LISTED = 100;
  private static final Comparator<KeyActivity> BUSIEST_FIRST =
      comparingInt(KeyActivity::waiters).thenComparingLong(KeyActivity::heldMillis).reversed();

  static NodeReport of(LockRuntime runtime) {
    List<KeyActivity> activity = runtime.engine().activity();
    return new NodeReport(
        activity.size(),
        activity.stream().mapToInt(KeyActivity::holders).sum(),
        activity.stream().mapToInt(KeyActivity::waiters).sum(),
        runtime.engine().losses(),
        activity.stream().sorted(BUSIEST_FIRST).limit(MAX_LISTED).toList(),
        runtime.store() instanceof RedisLockStore store ? store.rolls() : List.of());
  }
}
