package dev.distlock.internal.declaration;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.BeanResolver;
import org.springframework.expression.ConstructorResolver;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.PropertyAccessor;
import org.springframework.expression.TypeComparator;
import org.springframework.expression.TypeConverter;
import org.springframework.expression.TypeLocator;
import org.springframework.expression.TypedValue;

/** One call's arguments, over the resolvers and caches that all calls share. Read-only. */
final class CallContext implements EvaluationContext {

  private final EvaluationContext shared;
  private final TypedValue root;
  private final Map<String, Integer> indexes;
  private final Object[] args;

  CallContext(
      EvaluationContext shared, TypedValue root, Map<String, Integer> indexes, Object[] args) {
    this.shared = shared;
    this.root = root;
    this.indexes = indexes;
    this.args = args;
  }

  @Override
  public TypedValue getRootObject() {
    return root;
  }

  @Override
  public @Nullable Object lookupVariable(String name) {
    Integer index = indexes.get(name);
    return index == null ? null : args[index];
  }

  @Override
  public void setVariable(String name, @Nullable Object value) {
    throw new UnsupportedOperationException("Assignments are refused at start-up");
  }

  @Override
  public List<PropertyAccessor> getPropertyAccessors() {
    return shared.getPropertyAccessors();
  }

  @Override
  public List<ConstructorResolver> getConstructorResolvers() {
    return shared.getConstructorResolvers();
  }

  @Override
  public List<MethodResolver> getMethodResolvers() {
    return shared.getMethodResolvers();
  }

  @Override
  public @Nullable BeanResolver getBeanResolver() {
    return shared.getBeanResolver();
  }

  @Override
  public TypeLocator getTypeLocator() {
    return shared.getTypeLocator();
  }

  @Override
  public TypeConverter getTypeConverter() {
    return shared.getTypeConverter();
  }

  @Override
  public TypeComparator getTypeComparator() {
    return shared.getTypeComparator();
  }

  @Override
  public OperatorOverloader getOperatorOverloader() {
    return shared.getOperatorOverloader();
  }
}
