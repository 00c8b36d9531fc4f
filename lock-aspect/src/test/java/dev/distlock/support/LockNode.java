package dev.distlock.support;

import dev.distlock.DistributedLocks;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** One application of a fleet: its own context, engine and connections. */
public record LockNode(ConfigurableApplicationContext context) implements AutoCloseable {

  public static final Map<String, String> LOCAL = Map.of("distributed-lock.store", "local");

  public static LockNode start(Map<String, String> properties, Class<?>... beans) {
    return startIn(null, properties, beans);
  }

  /** Starts a context with the library's auto-configuration, as the child of another. */
  public static LockNode startIn(
      @Nullable ApplicationContext parent, Map<String, String> properties, Class<?>... beans) {
    var context = new AnnotationConfigApplicationContext();
    context.setParent(parent);
    // Under its parent's name, a child's values would be written into the parent's source.
    TestPropertyValues.of(properties)
        .applyTo(
            context.getEnvironment(),
            TestPropertyValues.Type.MAP,
            parent == null ? "test" : "child");
    ConfigurationPropertySources.attach(context.getEnvironment());
    for (Class<?> bean : beans) {
      context.register(bean);
    }
    context.register(NodeConfiguration.class);
    context.refresh();
    return new LockNode(context);
  }

  /** Closes the nodes at once. One by one, each would wait until the others know of it. */
  public static void closeTogether(List<LockNode> nodes) {
    Background.inParallel(nodes.size(), i -> nodes.get(i).close());
  }

  public DistributedLocks locks() {
    return bean(DistributedLocks.class);
  }

  public <T> T bean(Class<T> type) {
    return context.getBean(type);
  }

  @Override
  public void close() {
    context.close();
  }
}
