package dev.distlock.simulation;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import dev.distlock.internal.engine.LockEngine;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/** Diverts the engine's warnings for the length of a test. */
final class EngineLog extends AppenderBase<ILoggingEvent> implements AfterEachCallback {

  private final Logger logger;
  private final Consumer<String> listener;

  EngineLog(Consumer<String> listener) {
    this(LockEngine.class, listener);
  }

  EngineLog(Class<?> source, Consumer<String> listener) {
    this.listener = listener;
    logger = (Logger) LoggerFactory.getLogger(source);
    logger.setAdditive(false);
    logger.addAppender(this);
    start();
  }

  @Override
  protected void append(ILoggingEvent event) {
    listener.accept(event.getFormattedMessage());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    logger.detachAppender(this);
    logger.setAdditive(true);
  }
}
