package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.reads.Archive.Numbered;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.PostLoad;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.Parent;
import org.hibernate.annotations.SoftDelete;
import org.junit.jupiter.api.Test;

/** Mappings that a query cannot select in the usual way, and loads that end unusually. */
class RareMappingTest {

  @MappedSuperclass
  abstract static class Carried<T> extends Numbered<Long> {
    @ManyToOne T carrier;
  }

  @Entity(name = "Courier")
  @SoftDelete
  static class Courier extends Numbered<Long> {}

  @Entity(name = "Hamper")
  static class Hamper extends Carried<Courier> {
    Lid lid = new Lid();
    @ElementCollection Set<Strap> straps = new HashSet<>(Set.of(new Strap()));
    @ElementCollection Set<String> fruits = new HashSet<>(Set.of("fig", "pear"));

    @PostLoad
    void inspect() {
      if ("spoilt".equals(name)) {
        throw new IllegalStateException(name);
      }
    }
  }

  @Embeddable
  static class Lid {
    @Parent Hamper hamper;
    int hinges;

    @ElementCollection(fetch = FetchType.EAGER)
    Set<String> seals = new HashSet<>();

    Hamper getHamper() {
      return hamper;
    }

    void setHamper(Hamper hamper) {
      this.hamper = hamper;
    }
  }

  @Embeddable
  static class Strap {
    @Parent Hamper hamper;
    int holes;

    Hamper getHamper() {
      return hamper;
    }

    void setHamper(Hamper hamper) {
      this.hamper = hamper;
    }
  }

  @Entity(name = "Flask")
  static class Flask extends Numbered<Long> {
    Cork cork = new Cork();
    @ElementCollection Set<String> marks = new HashSet<>(Set.of("glass"));
  }

  @Embeddable
  static class Cork {
    @Parent Flask flask;
    int width;

    Flask getFlask() {
      return flask;
    }

    void setFlask(Flask flask) {
      this.flask = flask;
    }
  }

  private final Shop shop = Shop.onH2();
  private final EntityManager entities = shop.entities;
  private final Long id = shop.save(new Hamper()).id;

  @Test
  void embeddableWithAParentIsFreshAndKeepsIt() {
    Long saved = shop.save(new Flask()).id;
    shop.inTransaction(
        () -> {
          Flask flask = entities.find(Flask.class, saved);
          shop.elsewhere("update flask set width = 3 where id = ?", saved);
          shop.lock();
          assertThat(flask.cork.width).isEqualTo(3);
          assertThat(flask.cork.flask).isSameAs(flask);
        });
  }

  @Test
  void elementsWithAParentDoNotFailTheCall() {
    withHamper(
        hamper -> {
          Hibernate.initialize(hamper.straps);
          shop.lock();
          assertThat(hamper.straps).singleElement().matches(strap -> hamper.equals(strap.hamper));
        });
  }

  @Test
  void eagerCollectionInAnEmbeddableIsFresh() {
    withHamper(
        hamper -> {
          shop.elsewhere(() -> entities.find(Hamper.class, id).lid.seals.add("wax"));
          shop.lock();
          assertThat(hamper.lid.seals).containsExactly("wax");
        });
  }

  @Test
  void referenceWhoseTypeIsAVariableIsFresh() {
    Long courier = shop.save(new Courier()).id;
    withHamper(
        hamper -> {
          shop.elsewhere("update hamper set carrier_id = ? where id = ?", courier, id);
          shop.lock();
          assertThat(hamper.carrier.id).isEqualTo(courier);
          shop.elsewhere("update hamper set carrier_id = null where id = ?", id);
          shop.lock();
          assertThat(hamper.carrier).isNull();
        });
  }

  @Test
  void keyOfATargetThatAnotherWriterHidesIsNotErased() {
    Long courier = shop.save(new Courier()).id;
    shop.elsewhere("update hamper set carrier_id = ? where id = ?", courier, id);
    withHamper(
        hamper -> {
          shop.elsewhere("update courier set deleted = true where id = ?", courier);
          shop.lock();
          hamper.name = "late";
        });
    assertThat(
            shop.jdbc.queryForObject("select carrier_id from hamper where id = ?", Long.class, id))
        .isEqualTo(courier);
  }

  @Test
  void partialCollectionIsLeftAloneAfterAFindHasThrown() {
    Long spoilt = shop.save(new Hamper()).id;
    shop.elsewhere("update hamper set name = 'spoilt' where id = ?", spoilt);
    shop.inView(
        () -> {
          assertThatThrownBy(() -> entities.find(Hamper.class, spoilt)).hasMessage("spoilt");
          String figs = "from Hamper h join fetch h.fruits f where f = 'fig' and h.id = " + id;
          Hamper hamper = entities.createQuery(figs, Hamper.class).getSingleResult();
          shop.lock();
          assertThat(hamper.fruits).containsExactly("fig");
        });
  }

  @Test
  void statelessSessionWritesCollections() {
    var flask = new Flask();
    shop.bean(EntityManagerFactory.class)
        .unwrap(SessionFactory.class)
        .inStatelessTransaction(session -> session.insert(flask));
    shop.inTransaction(
        () -> assertThat(entities.find(Flask.class, flask.id).marks).containsExactly("glass"));
  }

  private void withHamper(Consumer<Hamper> work) {
    shop.inTransaction(() -> work.accept(entities.find(Hamper.class, id)));
  }
}
