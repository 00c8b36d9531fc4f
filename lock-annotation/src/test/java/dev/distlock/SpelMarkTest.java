package dev.distlock;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpelMarkTest {

  @Test
  void classFilesCarryTheMarkThatIntellijReads() throws Exception {
    Path classes = library().resolve("dev/distlock");

    assertThat(Files.readString(classes.resolve("DistributedLock.class"), ISO_8859_1))
        .contains("Ldev/distlock/Spel;");
    assertThat(Files.readString(classes.resolve("Spel.class"), ISO_8859_1))
        .contains("Lorg/intellij/lang/annotations/Language;", "SpEL");
  }

  @Test
  void userWithoutJetBrainsAnnotationsGetsNoCompilerWarning(@TempDir Path dir) throws Exception {
    Path source =
        Files.writeString(
            dir.resolve("Orders.java"),
            """
            import dev.distlock.*;

            class Orders {
              @DistributedLock(key = "#id", condition = "#id > 0")
              void pay(long id) {}
            }
            """);
    var output = new ByteArrayOutputStream();

    int exit =
        ToolProvider.getSystemJavaCompiler()
            .run(
                null, output, output, "-Xlint:all", "-cp", library().toString(), source.toString());

    assertThat(output.toString(ISO_8859_1)).isEmpty();
    assertThat(exit).isZero();
  }

  private static Path library() throws Exception {
    return Path.of(
        DistributedLock.class.getProtectionDomain().getCodeSource().getLocation().toURI());
  }
}
