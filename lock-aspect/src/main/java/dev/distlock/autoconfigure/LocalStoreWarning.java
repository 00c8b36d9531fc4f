package dev.distlock.autoconfigure;

import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Warns of the local store outside a test, where it would let every node take the same key. */
final class LocalStoreWarning implements SmartInitializingSingleton {

  private static final Log log = LogFactory.getLog(LocalStoreWarning.class);

  private static final List<String> TEST_FRAMEWORKS =
      List.of(
          "org.junit.",
          "org.testng.",
          "org.spockframework.",
          "io.cucumber.",
          "io.kotest.",
          "org.springframework.test.",
          "org.springframework.boot.test.");

  @Override
  public void afterSingletonsInstantiated() {
    if (!isStartedByATest()) {
      log.warn(
          "distributed-lock.store is local, so locks are kept in this process and nodes do not"
              + " exclude each other. Remove the setting wherever more than one node runs.");
    }
  }

  /** The class path cannot tell: test libraries often end up in an application's jar. */
  private static boolean isStartedByATest() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames.anyMatch(
                    frame -> TEST_FRAMEWORKS.stream().anyMatch(frame.getClassName()::startsWith)));
  }
}
