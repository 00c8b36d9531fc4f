package dev.distlock.autoconfigure;

import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.SmartApplicationListener;

/** Hears that Spring Cloud has replaced refresh-scoped beans, without depending on Spring Cloud. */
final class RefreshListener implements SmartApplicationListener {
  private static final String EVENT =
      "org.springframework.cloud.context.scope.refresh.RefreshScopeRefreshedEvent";

  private volatile Runnable action = () -> {};

  /** Replaces the earlier action, which was for a store that has since been closed. */
  void afterEachRefresh(Runnable action) {
    this.action = action;
  }

  @Override
  public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
    return type.getName().equals(EVENT);
  }

  @Override
  public void onApplicationEvent(ApplicationEvent event) {
    action.run();
  }
}
