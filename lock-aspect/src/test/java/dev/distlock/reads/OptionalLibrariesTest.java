package dev.distlock.reads;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.autoconfigure.FreshReadsAutoConfiguration;
import dev.distlock.internal.call.ReadGuard;
import dev.distlock.internal.reads.DataLibrary;
import dev.distlock.support.Background;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import java.io.File;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;

@Tag("matrix")
class OptionalLibrariesTest {

  @ParameterizedTest
  @CsvSource({
    "mybatis, 1 guard and 2 libraries",
    "hibernate|persistence, 1 guard and 2 libraries",
    "mybatis|hibernate|persistence|spring-orm, 1 guard and 1 libraries",
    "mybatis|hibernate|persistence|spring-orm|spring-jdbc, 0 guard and 0 libraries"
  })
  void locksWorkWithoutTheseJars(String jars, String beans) {
    String classPath =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .filter(entry -> !Pattern.compile(jars).matcher(new File(entry).getName()).find())
            .collect(joining(File.pathSeparator));
    ChildJvm child = ChildJvm.of(Main.class).classPath(classPath).start();
    try {
      assertThat(child.awaitLine("locked", Background.PATIENCE)).endsWith(beans);
    } finally {
      child.kill();
    }
  }

  public static final class Main {
    private Main() {}

    public static void main(String[] args) {
      try (LockNode node = LockNode.start(LockNode.LOCAL, FreshReadsAutoConfiguration.class)) {
        TransactionSynchronizationManager.bindResource("another library's", "session");
        node.locks().tryAcquire("key").orElseThrow().close();
        System.out.printf(
            "locked with %d guard and %d libraries%n",
            node.context().getBeansOfType(ReadGuard.class).size(),
            node.context().getBeansOfType(DataLibrary.class).size());
      }
    }
  }
}
