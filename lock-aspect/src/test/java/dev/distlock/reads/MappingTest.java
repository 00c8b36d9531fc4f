package dev.distlock.reads;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.reads.Model.Address;
import dev.distlock.reads.Model.Country;
import dev.distlock.reads.Model.Coupon;
import dev.distlock.reads.Model.Customer;
import dev.distlock.reads.Model.Everything;
import dev.distlock.reads.Model.Money;
import dev.distlock.reads.Model.Partial;
import dev.distlock.reads.Model.Profile;
import dev.distlock.reads.Model.Seat;
import dev.distlock.reads.Model.SeatId;
import dev.distlock.reads.Model.Shelf;
import dev.distlock.reads.Model.ShelfId;
import dev.distlock.reads.Model.Ticket;
import dev.distlock.reads.Model.Truck;
import dev.distlock.reads.Model.Versioned;
import dev.distlock.reads.Model.Words;
import jakarta.persistence.EntityManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.rowset.serial.SerialBlob;
import org.hibernate.Hibernate;
import org.hibernate.Session;
import org.junit.jupiter.api.Test;

class MappingTest {

  private final Shop shop = Shop.onH2();
  private final EntityManager entities = shop.entities;

  @Test
  void everyKindOfAttributeIsRefreshed() throws SQLException {
    Long id = newEverything();
    Customer customer = shop.save(new Customer());
    Seat seat = newSeat(1);
    shop.inTransaction(
        () -> {
          Everything all = loaded(id);
          Address address = all.address;
          shop.elsewhere(
              () -> {
                Everything other = entities.find(Everything.class, id);
                fill(other, "new", 2);
                other.address.landlord = entities.find(Customer.class, customer.id);
                other.subject = other.address.landlord;
                other.fans.add(other.address.landlord);
                other.seat = seat;
                other.parts.clear();
              });

          shop.lock();

          Customer managed = entities.find(Customer.class, customer.id);
          assertThat(List.of(all.amount, all.successor, all.labels.revision))
              .containsExactly(2, 3, 2);
          assertThat(List.of(all.converted.text, all.document.text, all.essay, all.address.city))
              .containsOnly("new");
          assertThat(address.city).as("an embeddable that others may share").isEqualTo("old");
          assertThat(all.bytes).asString(UTF_8).isEqualTo("new");
          assertThat(all.money).isEqualTo(new Money(2, "new"));
          assertThat(List.of(all.address.landlord, all.subject)).containsOnly(managed);
          assertThat(all.seat.id).isEqualTo(seat.id);
          assertThat(all.labels.names).containsOnly("old", "new");
          assertThat(all.steps).containsExactly("new", "old");
          assertThat(all.counts).isEqualTo(Map.of("count", 2));
          assertThat(all.payments).containsOnly(new Money(1, "old"), new Money(2, "new"));
          assertThat(all.fans).containsOnly(managed);
          assertThat(all.parts).isEmpty();
          all.steps.add("mine");
          all.labels.names.add("mine");
        });
    shop.inTransaction(
        () -> {
          assertThat(loaded(id).steps).containsExactly("new", "old", "mine");
          assertThat(loaded(id).labels.names).containsOnly("old", "new", "mine");
        });
  }

  @Test
  void everyKindOfAttributeKeepsItsPendingChange() throws SQLException {
    Long id = newEverything();
    var picture = new SerialBlob(new byte[2]);
    shop.inTransaction(
        () -> {
          Everything all = loaded(id);
          fill(all, "mine", 2);
          all.picture = picture;
          shop.lock();
        });
    shop.inTransaction(
        () -> {
          Everything all = loaded(id);
          assertThat(List.of(all.converted.text, all.document.text, all.essay, all.address.city))
              .containsOnly("mine");
          assertThat(all.steps).containsExactly("mine", "old");
          assertThat(all.counts).isEqualTo(Map.of("count", 2));
        });
  }

  @Test
  void eachLoadedCollectionCostsOneQuery() throws SQLException {
    Long id = newEverything();
    shop.inTransaction(
        () -> {
          loaded(id);
          shop.lock(); // the first use of a query also tries it out
          assertThat(shop.statementsOf(shop::lock))
              .as("two types, six collections")
              .isEqualTo(2 + 6);
        });
  }

  @Test
  void compositeAndSharedIdsAndSubclassesAreRefreshed() {
    SeatId seatId = newSeat(2).id;
    shop.save(new Shelf());
    Long truckId = shop.save(new Truck()).id;
    var newProfile = new Profile();
    newProfile.customer = new Customer();
    Long profileId = shop.save(newProfile).id;
    shop.inTransaction(
        () -> {
          Seat seat = entities.find(Seat.class, seatId);
          Shelf shelf = entities.find(Shelf.class, new ShelfId(0, 0));
          Truck truck = entities.find(Truck.class, truckId);
          Profile profile = entities.find(Profile.class, profileId);
          List.of(
                  "seat set price",
                  "shelf set price",
                  "truck set axles",
                  "vehicle set wheels",
                  "profile set visits")
              .forEach(column -> shop.elsewhere("update " + column + " = 7"));
          shop.lock();
          assertThat(List.of(seat.price, shelf.price, truck.axles, truck.wheels, profile.visits))
              .containsOnly(7);
        });
  }

  @Test
  void referenceThatLeadsNowhereNeitherHidesItsRowNorIsErased() {
    var saved = new Ticket();
    saved.coupon = shop.save(new Coupon());
    shop.save(saved);
    Long seller = shop.save(new Customer()).id;
    shop.elsewhere("update ticket set buyer_id = -1");
    shop.inTransaction(
        () -> {
          Ticket ticket = entities.find(Ticket.class, saved.id);
          Hibernate.initialize(ticket.coupon);
          shop.elsewhere("update coupon set expired = true");
          shop.elsewhere("update ticket set price = 7");
          shop.lock();
          assertThat(ticket.price++).isEqualTo(7);
          shop.elsewhere(
              "insert into ticket_seller (id, seller_id) values (?, ?)", saved.id, seller);
          shop.lock();
          assertThat(ticket.seller.id).isEqualTo(seller);
        });
    assertThat(shop.jdbc.queryForObject("select coupon_id from ticket", UUID.class))
        .isEqualTo(saved.coupon.id);
  }

  @Test
  void idThatTheDatabasePadsStillFindsItsRow() {
    shop.inView(
        () -> {
          List<Country> countries = List.of(new Country(), new Country());
          countries.get(0).code = "a";
          countries.get(1).code = "b";
          countries.forEach(shop::save);
          shop.elsewhere("update country set people = ascii(code)");
          shop.lock();
          assertThat(countries).map(country -> country.people).containsExactly(97, 98);
        });
  }

  @Test
  void rowThatAFilterHidesIsRefreshedAndTheFilterStaysOn() {
    Long id = shop.save(new Customer()).id;
    shop.inTransaction(
        () -> {
          entities.unwrap(Session.class).enableFilter("named");
          Customer customer = entities.find(Customer.class, id);
          shop.elsewhere("update customer set points = 7 where id = ?", id);
          shop.lock();
          assertThat(customer.points).isEqualTo(7);
          assertThat(entities.createQuery("from Customer", Customer.class).getResultList())
              .doesNotContain(customer);
        });
  }

  @Test
  void flushOfOneColumnExcusesNoConflictOnAnother() {
    Long id = shop.save(new Partial()).id;
    shop.inTransaction(
        () -> {
          Partial partial = entities.find(Partial.class, id);
          shop.elsewhere("update partial set units = 7 where id = ?", id);
          partial.note = "mine";
          entities.flush();
          partial.units++;
          assertThatThrownBy(shop::lock).hasMessageContaining("Partial.units");
        });
  }

  private Seat newSeat(int aisle) {
    var seat = new Seat();
    seat.id = new SeatId(aisle, 0);
    return shop.save(seat);
  }

  private Long newEverything() throws SQLException {
    var all = new Everything();
    all.address = new Address();
    all.picture = new SerialBlob(new byte[1]);
    all.parts.add(shop.save(new Versioned()));
    fill(all, "old", 1);
    return shop.save(all).id;
  }

  private Everything loaded(Long id) {
    Everything all = entities.find(Everything.class, id);
    List.of(all.labels.names, all.steps, all.counts, all.payments, all.fans, all.parts)
        .forEach(Hibernate::initialize);
    return all;
  }

  private static void fill(Everything all, String text, int number) {
    all.amount = number;
    all.converted = Words.of(text);
    all.document = new Model.Document();
    all.document.text = text;
    all.essay = text;
    all.bytes = text.getBytes(UTF_8);
    all.address.city = text;
    all.money = new Money(number, text);
    all.labels.revision = number;
    all.labels.names.add(text);
    all.steps.add(0, text);
    all.counts.put("count", number);
    all.payments.add(all.money);
  }
}
