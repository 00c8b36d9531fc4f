package dev.distlock.reads;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.JoinTable;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MapsId;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.OrderColumn;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.sql.Blob;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.hibernate.annotations.Any;
import org.hibernate.annotations.AnyDiscriminatorValue;
import org.hibernate.annotations.AnyKeyJavaClass;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.annotations.ListIndexBase;
import org.hibernate.annotations.NotFound;
import org.hibernate.annotations.NotFoundAction;
import org.hibernate.annotations.OptimisticLockType;
import org.hibernate.annotations.OptimisticLocking;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.type.SqlTypes;

/** Entities with the mappings that applications use. */
final class Model {

  private Model() {}

  @Entity(name = "Cart")
  static class Cart {
    @Id @GeneratedValue Long id;
    int total;
    Instant touched;
    @Transient int doubled;

    @ManyToOne(fetch = FetchType.LAZY)
    Customer customer;

    @OneToMany(mappedBy = "cart", cascade = CascadeType.ALL, orphanRemoval = true)
    List<Item> items = new ArrayList<>();

    @ElementCollection Set<String> coupons = new HashSet<>();

    @OneToOne(mappedBy = "cart")
    Receipt receipt;

    @PostLoad
    void derive() {
      doubled = 2 * total;
    }

    Item add() {
      var item = new Item();
      item.cart = this;
      items.add(item);
      return item;
    }
  }

  @Entity(name = "Item")
  static class Item {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    int quantity;
    @ManyToOne Cart cart;
  }

  @Entity(name = "Receipt")
  static class Receipt {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    Long id;

    @OneToOne Cart cart;
  }

  @Entity(name = "Customer")
  @FilterDef(name = "named", defaultCondition = "name is not null")
  @Filter(name = "named")
  static class Customer {
    @Id @GeneratedValue Long id;
    String name;
    int points;

    String name() {
      return name;
    }
  }

  @Entity(name = "Versioned")
  static class Versioned {
    @Id @GeneratedValue Long id;
    @Version int version;
    int units;
  }

  @Entity(name = "Compared")
  @DynamicUpdate
  @OptimisticLocking(type = OptimisticLockType.ALL)
  static class Compared {
    @Id @GeneratedValue Long id;
    int units;
  }

  @Entity(name = "Partial")
  @DynamicUpdate
  static class Partial {
    @Id @GeneratedValue Long id;
    int units;
    String note;
  }

  @Entity(name = "Vehicle")
  @Inheritance(strategy = InheritanceType.JOINED)
  static class Vehicle {
    @Id @GeneratedValue Long id;
    int wheels;
  }

  @Entity(name = "Truck")
  static class Truck extends Vehicle {
    int axles;
  }

  @Embeddable
  record SeatId(int aisle, int place) implements Serializable {}

  @Entity(name = "Seat")
  static class Seat {
    @EmbeddedId SeatId id;
    int price;
  }

  record ShelfId(int aisle, int place) implements Serializable {}

  @Entity(name = "Shelf")
  @IdClass(ShelfId.class)
  static class Shelf {
    @Id int aisle;
    @Id int place;
    int price;
  }

  @Entity(name = "Profile")
  static class Profile {
    @Id Long id;

    @MapsId
    @OneToOne(fetch = FetchType.LAZY)
    Customer customer;

    int visits;
  }

  @Entity(name = "Coupon")
  @SQLRestriction("expired = false")
  static class Coupon {
    @Id
    @GeneratedValue(strategy = GenerationType.UUID)
    UUID id;

    boolean expired;
  }

  /** Its references need a join, or can lead nowhere. */
  @Entity(name = "Ticket")
  static class Ticket {
    @Id @GeneratedValue Long id;
    int price;

    @ManyToOne(fetch = FetchType.LAZY)
    Coupon coupon;

    @ManyToOne
    @NotFound(action = NotFoundAction.IGNORE)
    Customer buyer;

    @ManyToOne
    @JoinTable(name = "ticket_seller")
    Customer seller;
  }

  @Entity(name = "Country")
  static class Country {
    @Id
    @Column(columnDefinition = "char(3)")
    String code;

    int people;
  }

  /** It has no equals method. */
  static class Words {
    public String text;

    static Words of(String text) {
      var words = new Words();
      words.text = text;
      return words;
    }
  }

  /** Nor has this. */
  static class Document {
    public String text;
  }

  static class WordsConverter implements AttributeConverter<Words, String> {
    @Override
    public String convertToDatabaseColumn(Words words) {
      return words == null ? null : words.text;
    }

    @Override
    public Words convertToEntityAttribute(String text) {
      return text == null ? null : Words.of(text);
    }
  }

  @Embeddable
  static class Address {
    String city;
    @ManyToOne Customer landlord;
  }

  @Embeddable
  record Money(long cents, String currency) {}

  @Embeddable
  static class Labels {
    int revision;
    @ElementCollection Set<String> names = new HashSet<>();
  }

  @Entity(name = "Everything")
  static class Everything {
    @Id @GeneratedValue Long id;
    int amount;

    @Formula("amount + 1")
    int successor;

    @Convert(converter = WordsConverter.class)
    Words converted;

    @JdbcTypeCode(SqlTypes.JSON)
    Document document;

    @Lob String essay;
    @Lob Blob picture;
    byte[] bytes;
    @Embedded Address address;
    @Embedded Money money;
    @Embedded Labels labels = new Labels();
    @ManyToOne Seat seat;

    @Any
    @AnyKeyJavaClass(Long.class)
    @AnyDiscriminatorValue(discriminator = "C", entity = Customer.class)
    @Column(name = "subject_type")
    @JoinColumn(name = "subject_id")
    Object subject;

    @ElementCollection
    @OrderColumn
    @ListIndexBase(1)
    List<String> steps = new ArrayList<>();

    @ElementCollection Map<String, Integer> counts = new HashMap<>();
    @ElementCollection List<Money> payments = new ArrayList<>();
    @ManyToMany Set<Customer> fans = new HashSet<>();

    @OneToMany
    @JoinColumn(name = "owner_id")
    List<Versioned> parts = new ArrayList<>();
  }
}
