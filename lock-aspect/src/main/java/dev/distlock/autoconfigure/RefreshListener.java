package dev.distlock.autoconfigure;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.SmartApplicationListener;

/** Hears that Spring Cloud has replaced refresh-scoped beans, without depending on Spring Cloud. */
final class RefreshListener implements SmartApplicationListener, DisposableBean {
  private static final String EVENT =
      "org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent";

  /** The factory may be a bean of theirs, and their events do not reach a child. */
  private final List<ConfigurableApplicationContext> ancestors;

  private volatile Runnable action = () -> {};

  RefreshListener(ApplicationContext context) {
    ancestors =
        Stream.iterate(context.getParent(), Objects::nonNull, ApplicationContext::getParent)
            .filter(ConfigurableApplicationContext.class::isInstance)
            .map(ConfigurableApplicationContext.class::cast)
            .toList();
  }

  /**
   * Replaces the earlier action, which was for a store that has since been closed. The action runs
   * once for each context that the event passes through.
   */
  void afterEachRefresh(Runnable action) {
    this.action = action;
    ancestors.forEach(ancestor -> ancestor.addApplicationListener(this));
  }

  @Override
  public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
    return type.getName().equals(EVENT);
  }

  @Override
  public void onApplicationEvent(ApplicationEvent event) {
    action.run();
  }

  @Override
  public void destroy() {
    ancestors.forEach(ancestor -> ancestor.removeApplicationListener(this));
  }
}
