package dev.distlock.internal.ops;

import dev.distlock.internal.engine.KeyActivity;
import dev.distlock.internal.redis.HolderText;
import dev.distlock.internal.store.KeyStatus;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.util.StringUtils;

/** Who has one key, on any node. See {@link KeyStatus}. */
public record KeyReport(
    String key,
    boolean held,
    boolean shared,
    List<Holder> holders,
    long millisLeft,
    int lineLength,
    int waitersOnThisNode)
    implements OperationResponseBody {

  private static final KeyStatus FREE = new KeyStatus(false, List.of(), 0, 0);

  /** Host and process are null where other code wrote the owner value. */
  public record Holder(String owner, @Nullable String host, @Nullable Long pid) {

    private static final int MAX_SHOWN = 400;

    static Holder of(String owner) {
      String shown = StringUtils.truncate(owner, MAX_SHOWN);
      HolderText.Writer writer = HolderText.writerOf(shown);
      return writer == null
          ? new Holder(shown, null, null)
          : new Holder(shown, writer.host(), writer.pid());
    }
  }

  static KeyReport of(String key, Optional<KeyStatus> found, List<KeyActivity> activity) {
    KeyStatus holding = found.orElse(FREE);
    return new KeyReport(
        key,
        found.isPresent(),
        holding.shared(),
        holding.owners().stream().map(Holder::of).toList(),
        holding.millisLeft(),
        holding.lineLength(),
        activity.stream().filter(in -> in.key().equals(key)).mapToInt(KeyActivity::waiters).sum());
  }
}
