package dev.distlock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

  private static final JavaClasses LIBRARY =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.distlock");

  @Test
  void packagesDependOneWay() {
    var layers =
        layeredArchitecture()
            .consideringOnlyDependenciesInLayers()
            .ensureAllClassesAreContainedInArchitecture()
            .layer("api")
            .definedBy("dev.distlock", "dev.distlock.internal")
            .layer("autoconfigure")
            .definedBy("dev.distlock.autoconfigure");
    for (String name :
        List.of("ops", "aspect", "lifecycle", "declaration", "engine", "redis", "store")) {
      layers = layers.layer(name).definedBy("dev.distlock.internal." + name);
    }

    layers
        .whereLayer("autoconfigure")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("ops")
        .mayOnlyBeAccessedByLayers("autoconfigure")
        .whereLayer("aspect")
        .mayOnlyAccessLayers("lifecycle", "declaration", "engine", "store", "api")
        .whereLayer("lifecycle")
        .mayOnlyAccessLayers("engine", "store", "api")
        .whereLayer("declaration")
        .mayOnlyAccessLayers("engine", "store", "api")
        .whereLayer("engine")
        .mayOnlyAccessLayers("store", "api")
        .whereLayer("redis")
        .mayOnlyAccessLayers("store", "api")
        .whereLayer("store")
        .mayOnlyAccessLayers("api")
        .whereLayer("api")
        .mayNotAccessAnyLayer()
        .check(LIBRARY);
  }

  @Test
  void engineAndStoreKnowNoSpringOrRedisType() {
    classes()
        .that()
        .resideInAnyPackage("..internal.engine", "..internal.store")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage("java..", "org.jspecify..", "dev.distlock..")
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
