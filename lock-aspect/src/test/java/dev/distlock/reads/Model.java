package dev.distlock.reads;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.EmbeddedId;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.PrimaryKeyJoinColumn;
import jakarta.persistence.SecondaryTable;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.UUID;
import org.hibernate.annotations.ColumnDefault;
import org.hibernate.annotations.ColumnTransformer;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.annotations.Generated;
import org.hibernate.annotations.OptimisticLockType;
import org.hibernate.annotations.OptimisticLocking;
import org.hibernate.annotations.PartitionKey;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.annotations.SQLSelect;
import org.hibernate.annotations.SQLUpdate;
import org.hibernate.generator.EventType;

/** Entities with the mappings that applications use. */
final class Model {

  private Model() {}

  @MappedSuperclass
  abstract static class Counted {
    int units;
  }

  @Entity(name = "Customer")
  static class Customer extends Counted {
    @Id @GeneratedValue Long id;
  }

  @Entity(name = "Versioned")
  static class Versioned extends Counted {
    @Id @GeneratedValue Long id;
    @Version int version;
    boolean paid;
  }

  @Entity(name = "Compared")
  @DynamicUpdate
  @OptimisticLocking(type = OptimisticLockType.ALL)
  static class Compared extends Counted {
    @Id @GeneratedValue Long id;
  }

  @Entity(name = "Vehicle")
  @Inheritance(strategy = InheritanceType.JOINED)
  static class Vehicle extends Counted {
    @Id @GeneratedValue Long id;
  }

  @Entity(name = "Truck")
  @PrimaryKeyJoinColumn(name = "vehicle_id")
  static class Truck extends Vehicle {
    int axles;
  }

  @Entity(name = "Asset")
  @Inheritance(strategy = InheritanceType.TABLE_PER_CLASS)
  static class Asset extends Counted {
    @Id @GeneratedValue Long id;
  }

  @Entity(name = "House")
  static class House extends Asset {}

  @Embeddable
  record SeatId(int aisle, int place) implements Serializable {}

  @Entity(name = "Seat")
  static class Seat extends Counted {
    @EmbeddedId SeatId id = new SeatId(1, 2);
  }

  record ShelfId(int aisle, int place) implements Serializable {}

  @Entity(name = "Shelf")
  @IdClass(ShelfId.class)
  static class Shelf extends Counted {
    @Id int aisle = 3;
    @Id int place = 4;
  }

  @Entity(name = "Coupon")
  @SQLRestriction("expired = false")
  @DynamicUpdate
  static class Coupon extends Counted {
    @Id
    @GeneratedValue(strategy = GenerationType.UUID)
    UUID id;

    boolean expired;
  }

  @Entity(name = "Regional")
  static class Regional extends Counted {
    @Id @GeneratedValue Long id;
    @PartitionKey String region = "north";
  }

  /** Its statement stores another number than the entity has. */
  @Entity(name = "Doubling")
  @SQLUpdate(sql = "update doubling set units = 2 * ? where id = ?")
  static class Doubling extends Counted {
    @Id @GeneratedValue Long id;
  }

  /** Its statement loads another number than the row has. */
  @Entity(name = "Discounted")
  @SQLSelect(sql = "select id, units - 10 as units from discounted where id = ?")
  static class Discounted extends Counted {
    @Id @GeneratedValue Long id;
  }

  @Entity(name = "Article")
  static class Article extends Counted {
    @Id @GeneratedValue Long id;
    String slug;
  }

  @Entity(name = "Listed")
  static class Listed extends Counted {
    @Id Long id;
  }

  /** Counts the calls of its getter. */
  @Entity(name = "Watched")
  static class Watched {
    int reads;
    private Long id;
    private int units;

    @Id
    @GeneratedValue
    Long getId() {
      return id;
    }

    void setId(Long id) {
      this.id = id;
    }

    int getUnits() {
      reads++;
      return units;
    }

    void setUnits(int units) {
      this.units = units;
    }
  }

  @Embeddable
  record Money(long cents, String currency) {}

  static class InTens implements AttributeConverter<Integer, Integer> {
    @Override
    public Integer convertToDatabaseColumn(Integer number) {
      return number / 10;
    }

    @Override
    public Integer convertToEntityAttribute(Integer tens) {
      return tens * 10;
    }
  }

  @Entity(name = "Numbers")
  @SecondaryTable(name = "more_numbers")
  static class Numbers {
    @Id @GeneratedValue Long id;
    short small;
    Long large = 0L;
    @Embedded Money money = new Money(0, "EUR");

    @Column(precision = 10, scale = 2)
    BigDecimal fee = BigDecimal.ZERO;

    // The rest are left out of the check.

    Integer unset;
    double ratio;

    @Convert(converter = InTens.class)
    Integer converted = 25;

    @ColumnTransformer(write = "? + 1")
    int shifted;

    @ColumnTransformer(read = "scaled * 2")
    int scaled = 1;

    @Column(insertable = false)
    @ColumnDefault("9")
    int defaulted;

    @Column(columnDefinition = "float4")
    BigDecimal inexact = new BigDecimal("1234567.891");

    @Generated(event = {EventType.INSERT, EventType.UPDATE})
    @ColumnDefault("3")
    int computed;

    @Column(columnDefinition = "numeric(10, 2)")
    long truncated;

    @Column(table = "more_numbers")
    int secondary;
  }
}
