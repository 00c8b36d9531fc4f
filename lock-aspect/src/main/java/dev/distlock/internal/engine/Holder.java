package dev.distlock.internal.engine;

import dev.distlock.internal.Text;
import dev.distlock.internal.store.Detail;
import org.jspecify.annotations.Nullable;

/** Who has a key on this node, for refusals, warnings and the endpoint. */
public final class Holder {

  public final String method;
  public final boolean isHandle;

  /** Null while the work is a future or a publisher that is on no thread the library knows. */
  public volatile @Nullable Thread thread;

  /** The method is null for a handle. */
  public Holder(@Nullable String method) {
    this.method = method == null ? "DistributedLocks.acquire" : method;
    isHandle = method == null;
  }

  /** Returns an exception whose stack trace is where the holder is now. */
  public Throwable whereStuck(String problem) {
    Thread running = thread;
    return running == null
        ? new Detail(method + " " + problem + ", waiting for asynchronous work to end")
        : new Detail(describe(running) + " " + problem + ", and was here", running.getStackTrace());
  }

  @Override
  public String toString() {
    return describe(thread);
  }

  private String describe(@Nullable Thread running) {
    return running == null ? method : method + " on thread " + Text.quote(running.getName());
  }
}
