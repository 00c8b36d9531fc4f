package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.reads.Archive.Folder;
import dev.distlock.reads.Archive.Label;
import dev.distlock.reads.Archive.Price;
import dev.distlock.reads.Archive.Sheet;
import jakarta.persistence.EntityManager;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.Test;

/** The mappings that {@link NoOtherWriterTest} leaves alone are still fresh when they must be. */
class OtherWriterTest {

  private final Shop shop = Shop.onH2();
  private final EntityManager entities = shop.entities;
  private final Long id = shop.save(new Folder()).id;

  @Test
  void smallestChangeToAValueThatTheRequestWroteIsSeen() {
    shop.inView(
        () -> {
          var folder = new Folder();
          folder.fee = new BigDecimal("10.004");
          folder.touched = LocalDateTime.parse("2026-03-02T08:00:00.123456789");
          shop.save(folder);
          shop.elsewhere("update folder set fee = 10.02 where id = ?", folder.id);
          shop.lock();
          assertThat(folder.fee).isEqualTo("10.02");
          assertThat(folder.touched)
              .as("not changed by others")
              .isEqualTo("2026-03-02T08:00:00.123456789");
        });
  }

  @Test
  void sharedEmbeddableIsReplacedAndNeverAltered() {
    shop.inView(
        () -> {
          Folder folder = shop.save(new Folder());
          shop.elsewhere("update folder set cents = 500 where id = ?", folder.id);
          shop.lock();
          assertThat(folder.price.cents()).isEqualTo(500);
        });
    assertThat(Price.FREE.cents()).isZero();
  }

  @Test
  void postLoadRunsAgainUnlessAChangeIsPending() {
    withFolder(
        folder -> {
          shop.elsewhere("update folder set visits = 1 where id = ?", id);
          shop.lock();
          assertThat(List.of(folder.loads, folder.doubled)).containsExactly(2, 2);
          folder.name = "mine";
          shop.elsewhere("update folder set visits = 2 where id = ?", id);
          shop.lock();
          assertThat(List.of(folder.loads, folder.doubled)).containsExactly(2, 4);
        });
  }

  @Test
  void formulaOverAnotherTableIsFresh() {
    withFolder(
        folder -> {
          addSheetElsewhere(id);
          shop.lock();
          assertThat(folder.sheetCount).isOne();
        });
  }

  @Test
  void collectionsThatWereLoadedAlongWithAnotherAreFresh() {
    Long second = shop.save(new Folder()).id;
    shop.inTransaction(
        () -> {
          List<Folder> both =
              entities
                  .createQuery("from Folder where id in :ids order by id", Folder.class)
                  .setParameter("ids", List.of(id, second))
                  .getResultList();
          List.of(both.get(0).sheets, both.get(0).stamps).forEach(Hibernate::initialize);
          assertThat(List.of(both.get(1).sheets, both.get(1).stamps))
              .allMatch(Hibernate::isInitialized);
          addSheetElsewhere(second);
          shop.elsewhere("insert into folder_stamps (folder_id, postage) values (?, 1)", second);
          shop.lock();
          assertThat(both.get(1).sheets).hasSize(1);
          assertThat(both.get(1).stamps).hasSize(1);
        });
  }

  @Test
  void eagerCollectionOfAVersionedEntityIsFresh() {
    Label saved = shop.save(new Label());
    shop.inTransaction(
        () -> {
          Label label = entities.find(Label.class, saved.id);
          shop.elsewhere(() -> entities.find(Label.class, saved.id).aliases.add("other"));
          shop.lock();
          assertThat(label.aliases).containsExactly("other");
        });
  }

  @Test
  void collectionOfAnEntityThatTheRequestCreatedIsFresh() {
    shop.inView(
        () -> {
          Folder folder = shop.save(new Folder());
          addSheetElsewhere(folder.id);
          shop.lock();
          assertThat(folder.sheets).hasSize(1);
        });
  }

  @Test
  void childThatTheCallerMayBeAboutToAddIsNotAddedForIt() {
    withFolder(
        folder -> {
          Hibernate.initialize(folder.sheets);
          var mine = new Sheet();
          mine.folder = folder;
          entities.persist(mine);
          shop.lock();
          assertThat(folder.sheets).isEmpty();
          addSheetElsewhere(id);
          assertThatThrownBy(shop::lock).hasMessageContaining("cannot refresh Folder.sheets");
        });
  }

  @Test
  void rowThatAnotherWriterHidesIsFreshAndNoLongerFound() {
    withFolder(
        folder -> {
          shop.elsewhere("update folder set shredded = true, visits = 5 where id = ?", id);
          shop.lock();
          assertThat(folder.shredded).isTrue();
          assertThat(folder.visits).isEqualTo(5);
          assertThat(entities.find(Folder.class, id)).isNull();
        });
  }

  @Test
  void hiddenRowThatANativeQueryReadCanBeRestored() {
    shop.elsewhere("update folder set shredded = true where id = ?", id);
    shop.inTransaction(
        () -> {
          Object hidden =
              entities
                  .createNativeQuery(
                      "select f.*, 0 sheetCount, 0 doubled from folder f where id = " + id,
                      Folder.class)
                  .getSingleResult();
          shop.lock();
          assertThat(entities.find(Folder.class, id)).isSameAs(hidden);
          ((Folder) hidden).shredded = false;
        });
    withFolder(folder -> assertThat(folder).isNotNull());
  }

  private void addSheetElsewhere(Long folder) {
    shop.elsewhere("insert into sheet (pages, folder_id) values (1, ?)", folder);
  }

  private void withFolder(Consumer<Folder> work) {
    shop.inTransaction(() -> work.accept(entities.find(Folder.class, id)));
  }
}
