package dev.distlock.simulation;

import dev.distlock.internal.engine.LockEngine;
import java.util.function.Consumer;
import java.util.logging.Logger;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Diverts the engine's warnings for the length of a test. */
final class EngineLog implements AfterEachCallback {

  private final Logger logger;

  EngineLog(Consumer<String> listener) {
    this(LockEngine.class, listener);
  }

  EngineLog(Class<?> source, Consumer<String> listener) {
    logger = Logger.getLogger(source.getName());
    logger.setFilter(
        entry -> {
          listener.accept(entry.getMessage());
          return false;
        });
  }

  @Override
  public void afterEach(ExtensionContext context) {
    logger.setFilter(null);
  }
}
