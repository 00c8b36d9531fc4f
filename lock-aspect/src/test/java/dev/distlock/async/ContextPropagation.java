package dev.distlock.async;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.core.publisher.Hooks;

/** Does for one test class what {@code spring.reactor.context-propagation=auto} does. */
public final class ContextPropagation implements BeforeAllCallback, AfterAllCallback {

  @Override
  public void beforeAll(ExtensionContext context) {
    Hooks.enableAutomaticContextPropagation();
  }

  @Override
  public void afterAll(ExtensionContext context) {
    Hooks.disableAutomaticContextPropagation();
  }
}
