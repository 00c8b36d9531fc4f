package dev.distlock.internal.reads.hibernate;

import static dev.distlock.internal.reads.hibernate.LoadedEntity.UNFETCHED;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.EntityValuedModelPart;
import org.hibernate.metamodel.mapping.ManagedMappingType;
import org.hibernate.metamodel.mapping.ModelPart;
import org.hibernate.metamodel.mapping.PluralAttributeMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.ComponentType;
import org.hibernate.type.OneToOneType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/**
 * A part of an entity that is refreshed as a whole. An embeddable is one part, unless it holds a
 * collection or a {@code @Parent}: HQL cannot select such an embeddable, so each of its members is
 * a part.
 *
 * @param index its place in the entity's state, or in its parent
 */
record EntityAttribute(
    String path, Type type, AttributeMapping mapping, int index, @Nullable EntityAttribute parent) {

  static List<EntityAttribute> allOf(EntityPersister persister) {
    return partsOf(persister, persister.getPropertyTypes(), null);
  }

  private static List<EntityAttribute> partsOf(
      ManagedMappingType owner, Type[] types, @Nullable EntityAttribute parent) {
    List<EntityAttribute> parts = new ArrayList<>();
    for (int i = 0; i < types.length; i++) {
      AttributeMapping mapping = owner.getAttributeMapping(i);
      // Hibernate adds properties of its own, for back references and composite ids.
      if (mapping.isVirtual() || mapping.getAttributeName().endsWith("Backref")) {
        continue;
      }
      String path = (parent == null ? "" : parent.path + ".") + mapping.getAttributeName();
      var part = new EntityAttribute(path, types[i], mapping, i, parent);
      if (types[i] instanceof ComponentType embeddable && !isSelectable(embeddable)) {
        var members = ((EmbeddableValuedModelPart) mapping).getEmbeddableTypeDescriptor();
        parts.addAll(partsOf(members, embeddable.getSubtypes(), part));
      } else {
        parts.add(part);
      }
    }
    return parts;
  }

  /** Empty where another entity has the column: a refresh then asks who wrote that entity. */
  List<SelectableMapping> columns() {
    ModelPart part =
        mapping instanceof PluralAttributeMapping plural ? plural.getElementDescriptor() : mapping;
    List<SelectableMapping> columns = new ArrayList<>();
    if (!(type instanceof OneToOneType)
        && !(type.isCollectionType() && part instanceof EntityValuedModelPart)) {
      part.forEachSelectable((i, column) -> columns.add(column));
    }
    return columns;
  }

  /** Whether HQL can select a value of this type on its own. */
  static boolean isSelectable(Type type) {
    return type instanceof ComponentType embeddable
        ? embeddable.getMappingModelPart().getParentInjectionAttributePropertyAccess() == null
            && Arrays.stream(embeddable.getSubtypes()).allMatch(EntityAttribute::isSelectable)
        : !type.isCollectionType();
  }

  /** Returns {@link LoadedEntity#UNFETCHED} for a part that cannot be reached. */
  @Nullable Object get(@Nullable Object[] state) {
    if (parent == null) {
      return state[index];
    }
    Object owner = parent.get(state);
    return owner == null || UNFETCHED.equals(owner)
        ? UNFETCHED
        : ((ComponentType) parent.type).getPropertyValue(owner, index);
  }

  /**
   * Returns the index in the state that was written. An embeddable around the value is copied,
   * since other entities may share it.
   */
  int set(@Nullable Object[] state, @Nullable Object value, SessionImplementor session) {
    if (parent == null) {
      state[index] = value;
      return index;
    }
    var embeddable = (ComponentType) parent.type;
    Object old = requireNonNull(parent.get(state));
    Object[] members = embeddable.getPropertyValues(old);
    members[index] = value;
    Object copy = embeddable.deepCopy(old, session.getFactory());
    return parent.set(state, embeddable.replacePropertyValues(copy, members, session), session);
  }
}
