package dev.distlock.internal.ops;

import dev.distlock.LockStatus;
import dev.distlock.internal.lifecycle.LockRuntime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** Who has one key, on any node. See {@link LockStatus}. */
public record KeyReport(
    String key,
    boolean held,
    boolean shared,
    List<LockStatus.Holder> holders,
    long millisLeft,
    int lineLength,
    int waitersOnThisNode)
    implements OperationResponseBody {

  static KeyReport of(String key, LockRuntime runtime) {
    KeyInspector inspector = new KeyInspector(runtime);
    LockStatus held = inspector.inspect(key).orElse(null);
    if (held == null) {
      return new KeyReport(key, false, false, List.of(), 0, 0, inspector.waitersFor(key));
    }
    boolean expires = !held.expiresIn().equals(ChronoUnit.FOREVER.getDuration());
    return new KeyReport(
        held.key(),
        true,
        held.shared(),
        held.holders(),
        expires ? held.expiresIn().toMillis() : -1,
        held.lineLength(),
        held.waitersOnThisNode());
  }
}
