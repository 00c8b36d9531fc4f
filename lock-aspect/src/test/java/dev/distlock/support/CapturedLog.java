package dev.distlock.support;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** What the library's calls, or another logger, log at a level, while this is open. */
public final class CapturedLog extends AppenderBase<ILoggingEvent> implements AutoCloseable {

  private final Logger logger;
  private final List<ILoggingEvent> events = new CopyOnWriteArrayList<>();

  public CapturedLog(Level level) {
    this("dev.distlock.internal.call", level);
  }

  public CapturedLog(String name, Level level) {
    logger = (Logger) LoggerFactory.getLogger(name);
    start();
    logger.setLevel(level);
    logger.setAdditive(false);
    logger.addAppender(this);
  }

  @Override
  protected void append(ILoggingEvent event) {
    events.add(event);
  }

  public List<ILoggingEvent> about(String text) {
    return events.stream().filter(event -> event.getMessage().contains(text)).toList();
  }

  /** Returns the messages, with N for each time that was measured. */
  public List<String> linesAbout(String text) {
    return about(text).stream()
        .map(event -> event.getMessage().replaceAll("after \\d+ ms", "after N ms"))
        .toList();
  }

  @Override
  public void close() {
    logger.detachAppender(this);
    logger.setAdditive(true);
    logger.setLevel(null);
  }
}
