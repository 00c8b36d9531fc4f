package dev.distlock.demo.launcher;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What the library's list of nodes says.
 *
 * @param open whether locks are given out, which they are not during a recovery
 * @param pids the listed nodes' processes
 */
record Roll(boolean open, List<Long> pids) {

  private static final Pattern NODE = Pattern.compile("(\\d+)@\\S+");

  /** Takes the fields of the hash that roll.lua describes. */
  static Roll of(Map<String, String> fields) {
    var nodes = NODE.matcher(fields.getOrDefault("nodes", "")).results();
    return new Roll(
        "1".equals(fields.get("open")), nodes.map(node -> Long.valueOf(node.group(1))).toList());
  }
}
