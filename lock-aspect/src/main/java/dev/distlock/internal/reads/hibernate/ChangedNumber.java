package dev.distlock.internal.reads.hibernate;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.event.spi.PreUpdateEvent;
import org.hibernate.metamodel.mapping.AttributeMapping;
import org.hibernate.metamodel.mapping.BasicValuedModelPart;
import org.hibernate.metamodel.mapping.EmbeddableMappingType;
import org.hibernate.metamodel.mapping.EmbeddableValuedModelPart;
import org.hibernate.metamodel.mapping.JdbcMapping;
import org.hibernate.metamodel.mapping.SelectableMapping;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.sql.Template;
import org.hibernate.type.ComponentType;
import org.hibernate.type.CustomType;
import org.hibernate.type.Type;
import org.hibernate.type.UserComponentType;
import org.jspecify.annotations.Nullable;

/**
 * A whole number or a decimal that an UPDATE changes, and that goes to its column as it is. Any
 * other value can differ from its column though nobody else has written, so comparing it would
 * refuse correct programs.
 *
 * @param attribute its path from the entity
 * @param loaded the value that the entity had when it was last read or written
 */
record ChangedNumber(
    String attribute, SelectableMapping column, BigDecimal loaded, boolean isWhole) {

  static List<ChangedNumber> allIn(PreUpdateEvent update) {
    EntityPersister entity = update.getPersister();
    Type[] types = entity.getPropertyTypes();
    List<ChangedNumber> found = new ArrayList<>();
    for (int i = 0; i < types.length; i++) {
      if (entity.getPropertyUpdateability()[i]) {
        AttributeMapping attribute = entity.getAttributeMapping(i);
        find(found, "", attribute, types[i], update.getOldState()[i], update.getState()[i]);
      }
    }
    return found;
  }

  private static void find(
      List<ChangedNumber> found,
      String prefix,
      AttributeMapping attribute,
      Type type,
      @Nullable Object loaded,
      @Nullable Object written) {
    if (attribute instanceof BasicValuedModelPart column) {
      BigDecimal before = exact(loaded);
      BigDecimal after = exact(written);
      if (before != null && (after == null || before.compareTo(after) != 0) && isPlain(column)) {
        found.add(
            new ChangedNumber(
                prefix + attribute.getAttributeName(),
                column,
                before,
                !(loaded instanceof BigDecimal)));
      }
    } else if (attribute instanceof EmbeddableValuedModelPart part
        && type instanceof ComponentType component
        && isSimple(part.getEmbeddableTypeDescriptor(), component)
        // Not so for null, or for what stands in for a lazy attribute.
        && component.getReturnedClass().isInstance(loaded)) {
      String path = prefix + attribute.getAttributeName() + ".";
      Object[] before = component.getPropertyValues(loaded);
      Object[] after = component.getPropertyValues(written);
      Type[] types = component.getSubtypes();
      for (int i = 0; i < types.length; i++) {
        AttributeMapping member = part.getEmbeddableTypeDescriptor().getAttributeMapping(i);
        find(found, path, member, types[i], before[i], after[i]);
      }
    }
  }

  private static @Nullable BigDecimal exact(@Nullable Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    }
    if (value instanceof BigInteger whole) {
      return new BigDecimal(whole);
    }
    return value instanceof Long
            || value instanceof Integer
            || value instanceof Short
            || value instanceof Byte
        ? BigDecimal.valueOf(((Number) value).longValue())
        : null;
  }

  /** Each member of a simple embeddable has a column of its own. */
  private static boolean isSimple(EmbeddableMappingType embeddable, ComponentType type) {
    return embeddable.getAggregateMapping() == null
        && !embeddable.isPolymorphic()
        && !(type instanceof UserComponentType);
  }

  /** A column that the INSERT skips has the database's default, which the entity never saw. */
  private static boolean isPlain(SelectableMapping column) {
    JdbcMapping type = column.getJdbcMapping();
    String name = column.getSelectionExpression();
    String read = column.getCustomReadExpression();
    return !column.isFormula()
        && column.isInsertable()
        && column.isUpdateable()
        && type.getValueConverter() == null
        && !(type instanceof CustomType)
        && column.getWriteExpression().equals("?")
        // Hibernate fills in a read expression for a plain column too.
        && (read == null || read.equals(Template.renderTransformerReadFragment(name, name)));
  }
}
