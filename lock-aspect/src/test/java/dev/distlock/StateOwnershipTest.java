package dev.distlock;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import java.util.Queue;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Each piece of mutable state has one owner, and a record is a value. */
class StateOwnershipTest {

  private static final JavaClasses LIBRARY = ArchitectureTest.LIBRARY;

  /** Types whose only use is to be changed. */
  private static final DescribedPredicate<JavaClass> STATEFUL =
      resideInAnyPackage("java.util.concurrent.atomic", "java.util.concurrent.locks")
          .or(assignableTo(Future.class))
          .or(assignableTo(ConcurrentMap.class))
          .or(assignableTo(Queue.class))
          .or(assignableTo(ThreadLocal.class));

  @Test
  void fieldThatCanChangeIsPrivate() {
    fields().that().areNotFinal().should().bePrivate().check(LIBRARY);
  }

  @Test
  void fieldWhoseValueCanChangeIsPrivate() {
    fields().that().areNotStatic().and().haveRawType(STATEFUL).should().bePrivate().check(LIBRARY);
  }

  @Test
  void noInstanceFieldIsPublicOrProtected() {
    noFields().that().areNotStatic().should().bePublic().orShould().beProtected().check(LIBRARY);
  }

  @Test
  void recordHasNoState() {
    noFields()
        .that()
        .areNotStatic()
        .and()
        .areDeclaredInClassesThat()
        .areRecords()
        .should()
        .haveRawType(STATEFUL)
        .check(LIBRARY);
  }

  /** The public exceptions are the one hierarchy. */
  @Test
  void noClassOfTheLibraryExtendsAnother() {
    assertThat(
            LIBRARY.stream()
                .filter(type -> !type.isAssignableTo(Throwable.class) && !type.isEnum()))
        .isNotEmpty()
        .noneMatch(
            type ->
                type.getRawSuperclass()
                    .filter(parent -> parent.getName().startsWith("dev.distlock"))
                    .isPresent());
  }
}
