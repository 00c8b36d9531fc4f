package dev.distlock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Map;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.distlock");

  /** Each package under {@code internal}, and the others there that it may use. */
  private static final Map<String, String> USES =
      Map.ofEntries(
          entry("ops", "call lifecycle engine redis redis.recovery store"),
          entry("web", ""),
          entry("aspect", "reactive call declaration engine"),
          entry("reactive", "call declaration engine"),
          entry("reads.hibernate", "reads"),
          entry("reads", "transaction call declaration"),
          entry("transaction", "call declaration"),
          entry("call", "declaration lifecycle engine store"),
          entry("startup", "startup.selfcall declaration expression"),
          entry("startup.selfcall", "declaration expression"),
          entry("declaration", "expression"),
          entry("expression", ""),
          entry("lifecycle", "engine store"),
          entry("engine", "store"),
          entry("redis", "redis.recovery redis.client store"),
          entry("redis.recovery", "redis.client store"),
          entry("redis.client", "store"),
          entry("store", ""));

  @Test
  void packagesDependOneWay() {
    var layers =
        layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .ensureAllClassesAreContainedInArchitecture()
            .layer("api")
            .definedBy("dev.distlock", "dev.distlock.internal")
            .layer("autoconfigure")
            .definedBy("dev.distlock.autoconfigure", "dev.distlock.test");
    for (String name : USES.keySet()) {
      layers = layers.layer(name).definedBy("dev.distlock.internal." + name);
    }
    for (var uses : USES.entrySet()) {
      layers =
          layers
              .whereLayer(uses.getKey())
              .mayOnlyAccessLayers(("api " + uses.getValue()).split(" "));
    }

    layers.whereLayer("api").mayNotAccessAnyLayer().check(LIBRARY);
  }

  @Test
  void engineAndStoreKnowNoSpringOrRedisType() {
    classes()
        .that()
        .resideInAnyPackage("..internal.engine", "..internal.store")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "java..",
            "org.jspecify..",
            "com.google.errorprone.annotations..",
            "org.apache.commons.logging",
            "dev.distlock..")
        .check(LIBRARY);
  }

  @Test
  void kotlinAndTheWebLibrariesAreEachTouchedInOnePackage() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..internal.reactive")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("kotlin..", "kotlinx..")
        .check(LIBRARY);
    noClasses()
        .that()
        .resideOutsideOfPackage("..internal.web")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.springframework.web..", "jakarta.servlet..")
        .check(LIBRARY);
  }

  @Test
  void everyPackageIsNullMarked() {
    assertThat(LIBRARY.stream().map(JavaClass::getPackage).distinct())
        .isNotEmpty()
        .allSatisfy(
            each -> assertThat(each.isAnnotatedWith(NullMarked.class)).as(each.getName()).isTrue());
  }
}
