package dev.distlock.internal.ops;

import dev.distlock.LockKeyException;
import dev.distlock.internal.Text;
import dev.distlock.internal.engine.KeyLimits;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.internal.redis.RedisLockStore;
import java.util.List;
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
public record LocksEndpoint(LockRuntime runtime) {

  private static final Log LOG = LogFactory.getLog(LocksEndpoint.class);

  /** Whether anyone had the key that was forced free. */
  public record Freed(String key, boolean freed) implements OperationResponseBody {}

  /** Whether a recovery was waiting for the node that was given up. */
  public record GivenUp(String node, boolean awaited) implements OperationResponseBody {}

  /** Only Spring's own {@code Nullable} makes a parameter optional on both Boot 3 and Boot 4. */
  @ReadOperation
  @RegisterReflectionForBinding({NodeReport.class, KeyReport.class})
  public OperationResponseBody locks(@Nullable String key) {
    return key == null ? NodeReport.of(runtime) : KeyReport.of(checked(key), runtime);
  }

  @DeleteOperation
  @RegisterReflectionForBinding({Freed.class, GivenUp.class})
  public OperationResponseBody force(@Nullable String key, @Nullable String node) {
    if (key != null && node == null) {
      return free(key);
    } else if (node != null && key == null) {
      return giveUpOn(node);
    }
    String problem = "Give either a key to free, or a node to give up on";
    throw new InvalidEndpointRequestException(problem, problem);
  }

  private GivenUp giveUpOn(String node) {
    boolean awaited = runtime.store() instanceof RedisLockStore store && store.giveUpOn(node);
    if (awaited) {
      LOG.warn("Node " + Text.quote(node) + " was given up through the endpoint");
    }
    return new GivenUp(node, awaited);
  }

  private Freed free(String key) {
    boolean freed = runtime.store().evict(checked(key)).join();
    if (freed) {
      LOG.warn("Lock " + Text.quote(key) + " was forced free through the endpoint");
    }
    return new Freed(key, freed);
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
