package dev.distlock.internal.lifecycle;

import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Says that a context has begun to shut down, before its executors and its web server wait for
 * their work. That work may be waiting for a key, and the locks themselves stop only after it.
 *
 * <p>An event announces a close. Nothing announces a stop, so this is also in a lifecycle phase
 * that stops early.
 */
public final class ShutdownNotice
    implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {

  /**
   * Just short of the default phase. An application may stop and start that one alone, and only a
   * start of the locks themselves undoes the notice.
   */
  private static final int PHASE = DEFAULT_PHASE - 1;

  private final ApplicationContext context;
  private final Runnable shutdownBegan;

  /** True from the outset, so that a start-up which fails in an earlier phase stops this too. */
  private volatile boolean running = true;

  /** The action must be safe to repeat, since a close runs it twice. */
  public ShutdownNotice(ApplicationContext context, Runnable shutdownBegan) {
    this.context = context;
    this.shutdownBegan = shutdownBegan;
  }

  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      shutdownBegan.run();
    }
  }

  @Override
  public void start() {
    running = true;
  }

  @Override
  public void stop() {
    running = false;
    shutdownBegan.run();
  }

  @Override
  public boolean isRunning() {
    return running;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }
}
