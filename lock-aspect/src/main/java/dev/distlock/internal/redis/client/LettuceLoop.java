package dev.distlock.internal.redis.client;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.NettyCustomizer;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * The one I/O thread of the library's Lettuce connections. It is not the application's, so a slow
 * callback there cannot delay a renewal; and batches are made on it, which costs no extra hop.
 */
final class LettuceLoop implements Executor, AutoCloseable {

  private final EventLoopGroupProvider provider;
  private final ClientResources resources;
  private volatile @Nullable EventLoop thread;

  LettuceLoop(ClientResources theirs, ThreadFactory threads) {
    provider = new DefaultEventLoopGroupProvider(1, pool -> threads);
    resources =
        ClientResources.builder()
            .eventLoopGroupProvider(provider)
            .eventExecutorGroup(theirs.eventExecutorGroup())
            .timer(theirs.timer())
            .addressResolverGroup(theirs.addressResolverGroup())
            .socketAddressResolver(theirs.socketAddressResolver())
            .commandLatencyRecorder(CommandLatencyRecorder.disabled())
            .nettyCustomizer(learningTheThread(theirs.nettyCustomizer()))
            .build();
  }

  private NettyCustomizer learningTheThread(NettyCustomizer theirs) {
    return new NettyCustomizer() {
      @Override
      public void afterBootstrapInitialized(Bootstrap bootstrap) {
        theirs.afterBootstrapInitialized(bootstrap);
      }

      @Override
      public void afterChannelInitialized(Channel channel) {
        thread = channel.eventLoop();
        theirs.afterChannelInitialized(channel);
      }
    };
  }

  ClientResources resources() {
    return resources;
  }

  @Override
  public void execute(Runnable task) {
    thread().execute(task);
  }

  boolean isCurrentThread() {
    return thread().inEventLoop();
  }

  private EventLoop thread() {
    return requireNonNull(thread, "no connection has been made");
  }

  @Override
  public void close() {
    resources.shutdown(0, 2, SECONDS).awaitUninterruptibly();
    provider.shutdown(0, 2, SECONDS).awaitUninterruptibly();
  }
}
