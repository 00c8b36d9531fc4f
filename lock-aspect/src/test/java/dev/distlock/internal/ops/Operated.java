package dev.distlock.internal.ops;

import dev.distlock.autoconfigure.DistributedLockOperationsAutoConfiguration;
import dev.distlock.support.LockNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.util.ObjectUtils;

/** Starts nodes that have the operations beans. */
@ImportAutoConfiguration(DistributedLockOperationsAutoConfiguration.class)
class Operated {

  static LockNode start(Map<String, String> properties, Class<?>... beans) {
    return LockNode.start(properties, ObjectUtils.addObjectToArray(beans, Operated.class));
  }

  static LockNode start(Map<String, String> properties, Map<String, String> more) {
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(more);
    return start(all);
  }

  /** Returns a field of the endpoint's answer that is a list. */
  static <T> List<T> list(Map<String, Object> report, String field, Class<T> type) {
    return ((List<?>) report.get(field)).stream().map(type::cast).toList();
  }
}
