package dev.distlock.internal.reads;

import static java.util.Objects.requireNonNull;

import java.sql.Blob;
import java.sql.Clob;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.BasicType;
import org.hibernate.type.ComponentType;
import org.hibernate.type.Type;
import org.hibernate.type.descriptor.java.JavaType;
import org.hibernate.type.descriptor.java.spi.FormatMapperBasedJavaType;
import org.jspecify.annotations.Nullable;

/**
 * A part of an entity that is refreshed as a whole. An embeddable is one part, unless it holds a
 * collection: HQL cannot select such an embeddable, so each of its members is a part.
 *
 * @param index its place in the entity's state, or in its parent
 */
record EntityAttribute(String path, Type type, int index, @Nullable EntityAttribute parent) {

  static List<EntityAttribute> allOf(EntityPersister persister) {
    List<EntityAttribute> all = new ArrayList<>();
    String[] names = persister.getPropertyNames();
    for (int i = 0; i < names.length; i++) {
      // Hibernate adds properties of its own, for back references and composite ids.
      if (!persister.getAttributeMapping(i).isVirtual() && !names[i].endsWith("Backref")) {
        new EntityAttribute(names[i], persister.getPropertyTypes()[i], i, null).addTo(all);
      }
    }
    return all;
  }

  private void addTo(List<EntityAttribute> all) {
    if (type instanceof ComponentType embeddable && holdsCollection(embeddable)) {
      String[] names = embeddable.getPropertyNames();
      for (int i = 0; i < names.length; i++) {
        new EntityAttribute(path + "." + names[i], embeddable.getSubtypes()[i], i, this).addTo(all);
      }
    } else {
      all.add(this);
    }
  }

  private static boolean holdsCollection(Type type) {
    return type instanceof ComponentType embeddable
        ? Arrays.stream(embeddable.getSubtypes()).anyMatch(EntityAttribute::holdsCollection)
        : type.isCollectionType();
  }

  /** Returns {@link LoadedEntity#UNFETCHED} for a part that cannot be reached. */
  @Nullable Object get(@Nullable Object[] state) {
    if (parent == null) {
      return state[index];
    }
    Object owner = parent.get(state);
    return owner == null || LoadedEntity.isUnfetched(owner)
        ? LoadedEntity.UNFETCHED
        : ((ComponentType) parent.type).getPropertyValue(owner, index);
  }

  /** Returns the index in the state that was written. */
  int set(@Nullable Object[] state, @Nullable Object value, SessionImplementor session) {
    if (parent == null) {
      state[index] = value;
      return index;
    }
    var embeddable = (ComponentType) parent.type;
    Object owner = requireNonNull(parent.get(state));
    Object[] members = embeddable.getPropertyValues(owner);
    members[index] = value;
    return parent.set(state, embeddable.replacePropertyValues(owner, members, session), session);
  }

  /** Like Hibernate's dirty check, but a converted or JSON value need not implement equals. */
  static boolean same(
      Type type, @Nullable Object a, @Nullable Object b, SessionFactoryImplementor factory) {
    if (type instanceof ComponentType embeddable) {
      Type[] types = embeddable.getSubtypes();
      Object[] left = a == null ? new Object[types.length] : embeddable.getPropertyValues(a);
      Object[] right = b == null ? new Object[types.length] : embeddable.getPropertyValues(b);
      for (int i = 0; i < types.length; i++) {
        if (!same(types[i], left[i], right[i], factory)) {
          return false;
        }
      }
      return a == null || b == null || a.getClass().equals(b.getClass());
    }
    if (a == b || a == null || b == null || isLocator(a)) {
      return a == b;
    }
    if (type.isAnyType()) {
      return Hibernate.unproxy(a) == Hibernate.unproxy(b);
    }
    return type.isEqual(a, b, factory)
        || (type instanceof BasicType<?> basic
            && Objects.deepEquals(asStored(basic, a), asStored(basic, b)));
  }

  private static @Nullable Object asStored(BasicType<?> type, Object value) {
    Object stored = type.convertToRelationalValue(value);
    return stored != null && type.getJdbcJavaType() instanceof FormatMapperBasedJavaType<?> document
        ? text(document, stored)
        : stored;
  }

  private static <T> String text(JavaType<T> type, Object value) {
    return type.toString(type.getJavaTypeClass().cast(value));
  }

  /** Such a value cannot be compared without reading it to its end. */
  static boolean isLocator(@Nullable Object value) {
    return value instanceof Blob || value instanceof Clob;
  }
}
