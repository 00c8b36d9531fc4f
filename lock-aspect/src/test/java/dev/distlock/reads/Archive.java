package dev.distlock.reads;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.MappedSuperclass;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.hibernate.annotations.BatchSize;
import org.hibernate.annotations.ColumnDefault;
import org.hibernate.annotations.ColumnTransformer;
import org.hibernate.annotations.DynamicInsert;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.annotations.Fetch;
import org.hibernate.annotations.FetchMode;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.annotations.TimeZoneStorage;
import org.hibernate.annotations.TimeZoneStorageType;
import org.hibernate.type.SqlTypes;

/** Entities that come back from the database otherwise than they went in. */
final class Archive {

  private Archive() {}

  @MappedSuperclass
  abstract static class Numbered<I extends Serializable> {
    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    I id;

    String name;
  }

  @Entity(name = "Folder")
  @SQLRestriction("shredded = false")
  @FilterDef(name = "long", defaultCondition = "pages > 1")
  static class Folder extends Numbered<Long> {
    boolean shredded;
    int visits;

    @Column(precision = 10, scale = 2)
    BigDecimal fee;

    @Column(columnDefinition = "float4")
    double weight;

    @Column(columnDefinition = "char(8)")
    String shelf;

    LocalDateTime touched;

    @TimeZoneStorage(TimeZoneStorageType.NORMALIZE_UTC)
    OffsetDateTime due;

    @Column(updatable = false)
    String author;

    @ColumnTransformer(write = "upper(?)")
    String title;

    @Convert(converter = Salting.class)
    Secret secret;

    @Convert(converter = Lowering.class)
    String email;

    @JdbcTypeCode(SqlTypes.JSON)
    Settings settings = new Settings();

    @Embedded Price price = Price.FREE;

    @Formula("(select count(*) from sheet s where s.folder_id = id)")
    int sheetCount;

    @Formula("visits * 2")
    int doubled;

    @OneToMany(mappedBy = "folder")
    @BatchSize(size = 4)
    @Filter(name = "long")
    List<Sheet> sheets = new ArrayList<>();

    @ElementCollection
    @Fetch(FetchMode.SUBSELECT)
    List<Stamp> stamps = new ArrayList<>();

    @ManyToMany Set<Label> labels = new HashSet<>();

    @OneToOne(mappedBy = "folder")
    Cover cover;

    @Transient int loads;

    @PostLoad
    void count() {
      loads++;
    }
  }

  @Entity(name = "Sheet")
  @DynamicInsert
  @DynamicUpdate
  static class Sheet extends Numbered<Long> {
    int pages;

    @ColumnDefault("'new'")
    String status;

    @ManyToOne(fetch = FetchType.LAZY)
    Folder folder;

    @Column(name = "folder_id", insertable = false, updatable = false)
    Long folderId;
  }

  @Entity(name = "Label")
  static class Label {
    @Id @GeneratedValue UUID id;
    @Version int version;
    String name;

    @ManyToMany(mappedBy = "labels")
    Set<Folder> folders = new HashSet<>();

    @ElementCollection(fetch = FetchType.EAGER)
    Set<String> aliases = new HashSet<>();
  }

  @Entity(name = "Cover")
  static class Cover {
    @Id @GeneratedValue UUID id;
    String name;

    @OneToOne(fetch = FetchType.LAZY)
    Folder folder;
  }

  /** Immutable, so that entities share instances. */
  @Embeddable
  static class Price {
    static final Price FREE = new Price();

    private long cents;

    static Price of(long cents) {
      var price = new Price();
      price.cents = cents;
      return price;
    }

    long cents() {
      return cents;
    }
  }

  @Embeddable
  record Stamp(LocalDateTime stamped, @Column(precision = 10, scale = 2) BigDecimal postage) {}

  /** It has no equals method, and the database may reorder its map. */
  static class Settings {
    public Map<String, Long> values = new LinkedHashMap<>();
  }

  /** It has no equals method, and is never stored the same way twice. */
  static class Secret {
    String text;

    static Secret of(String text) {
      var secret = new Secret();
      secret.text = text;
      return secret;
    }
  }

  static class Salting implements AttributeConverter<Secret, String> {
    @Override
    public String convertToDatabaseColumn(Secret secret) {
      return secret == null ? null : UUID.randomUUID() + ":" + secret.text;
    }

    @Override
    public Secret convertToEntityAttribute(String text) {
      return text == null ? null : Secret.of(text.substring(text.indexOf(':') + 1));
    }
  }

  static class Lowering implements AttributeConverter<String, String> {
    @Override
    public String convertToDatabaseColumn(String text) {
      return text == null ? null : text.toLowerCase(Locale.ROOT);
    }

    @Override
    public String convertToEntityAttribute(String text) {
      return text;
    }
  }
}
