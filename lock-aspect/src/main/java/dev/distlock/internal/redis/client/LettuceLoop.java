package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.distlock.internal.TimeLimits;
import dev.distlock.internal.Waits;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * The one I/O thread of the library's Lettuce connections. It is not the application's, so a slow
 * callback there cannot delay a renewal; and batches are made on it, which costs no extra hop.
 */
final class LettuceLoop extends DefaultEventLoopGroupProvider {

  private final ClientResources resources;
  private volatile @Nullable EventLoop thread;

  /** The timer and the executor are the library's too: the application's end with its factory. */
  LettuceLoop(ClientResources.Builder builder, ThreadFactory threads) {
    super(1, pool -> threads);
    resources =
        builder
            .eventLoopGroupProvider(this)
            .threadFactoryProvider(pool -> threads)
            .computationThreadPoolSize(DefaultClientResources.MIN_COMPUTATION_THREADS)
            .commandLatencyRecorder(CommandLatencyRecorder.disabled())
            .build();
  }

  /** Lettuce chooses the kind of thread, when it first connects. */
  @Override
  public <T extends EventLoopGroup> T allocate(Class<T> kind) {
    T group = super.allocate(kind);
    thread = group.next();
    return group;
  }

  ClientResources resources() {
    return resources;
  }

  EventLoop thread() {
    return requireNonNull(thread, "no connection has been made");
  }

  void close() {
    // The connections first, as one that is still being made needs the timer.
    Waits.poll(shutdown(0, 2, SECONDS)::isDone, TimeLimits.LONGEST);
    Waits.poll(resources.shutdown(0, 2, SECONDS)::isDone, TimeLimits.LONGEST);
  }
}
