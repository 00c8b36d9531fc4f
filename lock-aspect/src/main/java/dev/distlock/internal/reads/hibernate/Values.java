package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.Values.Likeness.DIFFERENT;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.SAME;
import static dev.distlock.internal.reads.hibernate.Values.Likeness.UNKNOWN;

import jakarta.persistence.EntityManagerFactory;
import java.sql.Blob;
import java.sql.Clob;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.spi.EventSource;
import org.hibernate.type.BasicType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.EntityType;
import org.hibernate.type.SqlTypes;
import org.hibernate.type.Type;
import org.hibernate.type.descriptor.java.JavaType;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Compares two values of an attribute. Unlike Hibernate's dirty check, it admits to not knowing.
 */
record Values(EventSource session) {

  enum Likeness {
    SAME,
    /** As for an encrypted value with no {@code equals}, or a stream. */
    UNKNOWN,
    DIFFERENT
  }

  /**
   * Compares a value with a later one.
   *
   * @param written whether the context wrote the first, so that a column may have rounded it
   */
  Likeness compare(Type type, @Nullable Object a, @Nullable Object b, boolean written) {
    if (type instanceof ComponentType embeddable) {
      return compareMembers(embeddable, a, b, written);
    }
    if (a == b || a == null || b == null) {
      return a == b ? SAME : DIFFERENT;
    }
    if (a instanceof Blob || a instanceof Clob) {
      return UNKNOWN;
    }
    if (type.isAnyType()) {
      return Hibernate.unproxy(a) == Hibernate.unproxy(b) ? SAME : DIFFERENT;
    }
    if (type.isEqual(a, b, factory())) {
      return SAME;
    }
    return type instanceof BasicType<?> basic ? compareAsStored(basic, a, b, written) : DIFFERENT;
  }

  private Likeness compareMembers(
      ComponentType embeddable, @Nullable Object a, @Nullable Object b, boolean written) {
    Type[] types = embeddable.getSubtypes();
    Object[] left = a == null ? new Object[types.length] : embeddable.getPropertyValues(a);
    Object[] right = b == null ? new Object[types.length] : embeddable.getPropertyValues(b);
    boolean otherClass = a != null && b != null && !a.getClass().equals(b.getClass());
    if (otherClass
        && embeddable.getMappingModelPart().getEmbeddableTypeDescriptor().isPolymorphic()) {
      return DIFFERENT;
    }
    return IntStream.range(0, types.length)
        .mapToObj(i -> compare(types[i], left[i], right[i], written))
        .max(Comparator.naturalOrder())
        .orElse(SAME);
  }

  /**
   * A converted or JSON value need not implement equals, and a converter may be lossy or random.
   */
  private Likeness compareAsStored(BasicType<?> type, Object a, Object b, boolean written) {
    Object column = asStored(type, b);
    if (new Rounding(session).same(asStored(type, a), column, written)
        || (written && type.isEqual(readBack(type, a), b, factory()))) {
      return SAME;
    }
    Object copy = readBack(type, b);
    boolean recognisesItself =
        copy == b
            ? hasEquals(b)
            : type.isEqual(b, copy, factory()) || Objects.deepEquals(column, asStored(type, copy));
    return recognisesItself ? DIFFERENT : UNKNOWN;
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private @Nullable Object readBack(BasicType type, Object value) {
    return type.getValueConverter() == null
        ? copy(type, value)
        : type.convertToDomainValue(type.convertToRelationalValue(value));
  }

  /** A database may reorder a JSON document, so that is compared as a tree. */
  @SuppressWarnings({"unchecked", "rawtypes"})
  private @Nullable Object asStored(BasicType<?> type, @Nullable Object value) {
    Object stored = value == null ? null : type.convertToRelationalValue(value);
    int kind = type.getJdbcType().getDefaultSqlTypeCode();
    if (stored == null || (kind != SqlTypes.JSON && kind != SqlTypes.JSON_ARRAY)) {
      return stored != null && kind == SqlTypes.SQLXML
          ? ((JavaType) type.getJdbcJavaType()).toString(stored)
          : stored;
    }
    var json = factory().getSessionFactoryOptions().getJsonFormatMapper();
    String text = json.toString(stored, (JavaType) type.getJdbcJavaType(), session);
    JavaType<?> tree =
        factory().getTypeConfiguration().getJavaTypeRegistry().resolveDescriptor(Map.class);
    return json.fromString("{\"document\":" + text + "}", tree, session);
  }

  private static boolean hasEquals(Object value) {
    Class<?> owner =
        ClassUtils.getMethod(value.getClass(), "equals", Object.class).getDeclaringClass();
    return value instanceof Class || !owner.equals(Object.class);
  }

  Object copy(Type type, @Nullable Object value) {
    return type.deepCopy(value, factory());
  }

  @Nullable Object idOf(@Nullable Object entity) {
    EntityManagerFactory jpa = factory();
    return entity == null ? null : jpa.getPersistenceUnitUtil().getIdentifier(entity);
  }

  Type idType(EntityType reference) {
    return reference.getAssociatedEntityPersister(factory()).getIdentifierType();
  }

  private SessionFactoryImplementor factory() {
    return session.getFactory();
  }
}
