package dev.distlock.demo.launcher;

import java.util.concurrent.Executor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

final class Threads {

  /** The launcher's tasks are few and all block, so each gets a thread. */
  static final Executor EACH_ITS_OWN = daemons();

  private Threads() {}

  private static Executor daemons() {
    var executor = new SimpleAsyncTaskExecutor("demo-");
    executor.setDaemon(true);
    return executor;
  }
}
