package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.reads.Archive.Numbered;
import jakarta.persistence.Column;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.FetchType;
import jakarta.persistence.LockModeType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalTime;
import java.time.OffsetTime;
import java.util.Calendar;
import java.util.Date;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.hibernate.Hibernate;
import org.hibernate.SessionFactory;
import org.hibernate.annotations.Parent;
import org.hibernate.annotations.SoftDelete;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.spi.EventType;
import org.hibernate.event.spi.PostLoadEvent;
import org.junit.jupiter.api.BeforeAll;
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

  @Entity(name = "Cipher")
  static class Cipher extends Numbered<Long> {
    @Version int version;
    @Transient String clear;
  }

  @Entity(name = "Sundial")
  @SuppressWarnings("JavaUtilDate") // Entities still hold them.
  static class Sundial extends Numbered<Long> {
    private static final Instant NOON = Instant.parse("2026-03-02T12:00:00.123456789Z");

    @Column(columnDefinition = "timestamp(0)")
    Date dated = Date.from(NOON);

    @Column(columnDefinition = "timestamp(3)")
    Timestamp stamped = Timestamp.from(NOON);

    @Column(columnDefinition = "timestamp(0)")
    Calendar marked = new Calendar.Builder().setInstant(dated).build();

    LocalTime opens = LocalTime.parse("08:00:00.123456789");
    OffsetTime closes = OffsetTime.parse("00:30:00.123456789+02:00");
  }

  private final Shop shop = Shop.onH2();
  private final EntityManager entities = shop.entities;
  private final Long id = shop.save(new Hamper()).id;

  @BeforeAll
  static void decipherInAHibernateListener() {
    Shop.onH2()
        .bean(EntityManagerFactory.class)
        .unwrap(SessionFactoryImplementor.class)
        .getEventEngine()
        .getListenerRegistry()
        .appendListeners(EventType.POST_LOAD, RareMappingTest::decipher);
  }

  private static void decipher(PostLoadEvent event) {
    if (event.getEntity() instanceof Cipher cipher && cipher.name != null) {
      cipher.clear = new StringBuilder(cipher.name).reverse().toString();
    }
  }

  @Test
  void fieldThatAHibernateListenerDerivesIsFresh() {
    Long saved = shop.save(new Cipher()).id;
    shop.inTransaction(
        () -> {
          Cipher cipher = entities.find(Cipher.class, saved);
          shop.elsewhere("update cipher set name = 'terces' where id = ?", saved);
          shop.lock();
          assertThat(cipher.clear).isEqualTo("secret");
        });
  }

  @Test
  void refreshDoesNotForceASecondIncrementOfTheVersion() {
    Long saved = shop.save(new Cipher()).id;
    shop.inTransaction(
        () -> {
          Cipher cipher =
              entities.find(Cipher.class, saved, LockModeType.OPTIMISTIC_FORCE_INCREMENT);
          shop.elsewhere("update cipher set name = 'other' where id = ?", saved);
          shop.lock();
          assertThat(cipher.name).isEqualTo("other");
        });
    assertThat(
            shop.jdbc.queryForObject("select version from cipher where id = ?", int.class, saved))
        .isOne();
  }

  @Test
  void everyKindOfTimeIsComparedAtItsColumnsPrecision() {
    shop.inView(
        () -> {
          Sundial sundial = shop.save(new Sundial());
          shop.lock();
          assertThat(sundial)
              .usingRecursiveComparison()
              .ignoringFields("id")
              .isEqualTo(new Sundial());
          shop.elsewhere("update sundial set opens = '08:00:02' where id = ?", sundial.id);
          shop.lock();
          assertThat(sundial.opens).isEqualTo("08:00:02");
          assertThat(sundial)
              .usingRecursiveComparison()
              .ignoringFields("id", "opens")
              .isEqualTo(new Sundial());
        });
  }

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
