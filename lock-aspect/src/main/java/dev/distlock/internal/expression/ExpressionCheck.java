package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
import dev.distlock.internal.expression.WrittenExpression.Attribute;
import java.util.IdentityHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.Assign;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.FunctionReference;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpDec;
import org.springframework.expression.spel.ast.OpInc;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.TypeReference;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.util.ClassUtils;

/**
 * Finds at start-up what SpEL would report only at a call, or never: it reads an unknown variable
 * as null. Follows declared types through the expression, with {@code Object} for "not known".
 */
final class ExpressionCheck {

  private static final Pattern VARIABLE_IN_TEXT = Pattern.compile("#\\{?#?(\\w+)");

  private final WrittenExpression written;
  private final MethodVariables variables;
  private final BeanFactory beans;
  private final EvaluationContext resolvers;
  private final IdentityHashMap<SpelNode, Class<?>> types = new IdentityHashMap<>();

  ExpressionCheck(
      WrittenExpression written,
      MethodVariables variables,
      BeanFactory beans,
      EvaluationContext resolvers) {
    this.written = written;
    this.variables = variables;
    this.beans = beans;
    this.resolvers = resolvers;
  }

  /**
   * Returns the type of the expression's value.
   *
   * @throws ExpressionMistake if a part of the expression cannot work
   */
  Class<?> check(SpelNode tree) {
    return visit(tree, ExpressionRoot.class, ExpressionRoot.class);
  }

  /** Returns the declared type of a node of the expression that has been checked. */
  Class<?> typeOf(SpelNode node) {
    return types.getOrDefault(node, Object.class);
  }

  /**
   * Checks a node that is applied to {@code receiver}, where {@code self} is the root object or, in
   * a selection or projection, the element.
   */
  private Class<?> visit(SpelNode node, Class<?> receiver, Class<?> self) {
    Class<?> type = checkWithChildren(node, receiver, self);
    types.put(node, type);
    return type;
  }

  private Class<?> checkWithChildren(SpelNode node, Class<?> receiver, Class<?> self) {
    if (node instanceof CompoundExpression) {
      Class<?> type = receiver;
      for (int i = 0; i < node.getChildCount(); i++) {
        type = visit(node.getChild(i), type, self);
      }
      return type;
    }
    if (node instanceof TypeReference) {
      checkType(node);
      return Object.class;
    }
    Class<?> inner = node instanceof Projection || node instanceof Selection ? Object.class : self;
    for (int i = 0; i < node.getChildCount(); i++) {
      if (!isMapKey(node, i)) {
        visit(node.getChild(i), inner, inner);
      }
    }
    return ClassUtils.resolvePrimitiveIfNecessary(ownType(node, receiver));
  }

  private Class<?> ownType(SpelNode node, Class<?> receiver) {
    if (node instanceof VariableReference) {
      return variable(node.toStringAST().substring(1), receiver);
    }
    if (node instanceof PropertyOrFieldReference property) {
      return property(property.getName(), receiver);
    }
    if (node instanceof MethodReference method) {
      checkMethod(method.getName(), receiver);
    } else if (node instanceof StringLiteral literal && written.attribute() == Attribute.KEY) {
      checkTextOfKey(String.valueOf(literal.getLiteralValue().getValue()));
    } else if (node instanceof BeanReference) {
      checkBean(node.toStringAST());
    } else if (node instanceof FunctionReference) {
      throw written.mistake(
          "calls a function, and none is defined",
          "Call a method: @bean.method() or T(type).method()");
    } else if (node instanceof Assign || node instanceof OpInc || node instanceof OpDec) {
      throw written.mistake("assigns a value", "Only read values; to compare, write ==");
    }
    return Object.class;
  }

  /** SpEL reads a bare word as text in {@code map[word]} and in <code>{word: value}</code>. */
  private static boolean isMapKey(SpelNode parent, int child) {
    return parent.getChild(child) instanceof PropertyOrFieldReference
        && (parent instanceof Indexer || (parent instanceof InlineMap && child % 2 == 0));
  }

  private Class<?> variable(String name, Class<?> receiver) {
    return switch (name) {
      case "root" -> ExpressionRoot.class;
      case "this" -> receiver;
      default -> variables.typeOf(variables.positionOf(name).orElseThrow(() -> noParameter(name)));
    };
  }

  private ExpressionMistake noParameter(String name) {
    return written.mistake("uses #" + name + ", which is not a parameter", variables.advice());
  }

  private Class<?> property(String name, Class<?> receiver) {
    Class<?> type = TypeMembers.propertyType(receiver, name);
    if (type != null) {
      return type;
    }
    if (!TypeMembers.areAllKnown(receiver)) {
      return Object.class;
    }
    throw receiver == ExpressionRoot.class ? notInRoot(name) : lacks(receiver, "property " + name);
  }

  /** SpEL reads a word without quotes or # as a property of {@code #root}. */
  private ExpressionMistake notInRoot(String name) {
    if (written.text().contains("#root." + name)) {
      return written.mistake(
          "uses the property " + name + ", which #root does not have",
          "Use one of args, method, methodName, target and targetClass");
    }
    String problem = "has the bare word " + name + ", which SpEL reads as a property";
    if (variables.positionOf(name).isPresent()) {
      return written.mistake(
          problem, "Write #%s for the parameter, or '%s' for text".formatted(name, name));
    }
    if (TypeMembers.propertyType(variables.targetClass(), name) != null) {
      return written.mistake(
          problem,
          "Write target.%s for the property of this bean, or '%s' for text".formatted(name, name));
    }
    return written.misspelled(problem);
  }

  private void checkMethod(String name, Class<?> receiver) {
    if (TypeMembers.areAllKnown(receiver) && !TypeMembers.hasMethod(receiver, name)) {
      throw receiver == ExpressionRoot.class
          ? written.mistake(
              "calls " + name + "() on nothing",
              "For a method of this bean, write target." + name + "()")
          : lacks(receiver, "method " + name);
    }
  }

  private ExpressionMistake lacks(Class<?> type, String member) {
    return written.mistake(
        "uses the " + member + ", which " + type.getName() + " does not have",
        "Correct the name, or make that member public");
  }

  /** {@code 'order:#id'} is valid SpEL, and would be the same key for every order. */
  private void checkTextOfKey(String text) {
    Matcher variable = VARIABLE_IN_TEXT.matcher(text);
    while (variable.find()) {
      if (variables.positionOf(variable.group(1)).isPresent()) {
        throw written.misspelled(
            "has #" + variable.group(1) + " inside quotes, where it is only text");
      }
    }
  }

  private void checkBean(String reference) {
    String name = reference.replaceAll("^@|'", "");
    if (!beans.containsBean(name)) {
      throw written.mistake(
          "refers to the bean " + Text.quote(name) + ", which does not exist",
          "Correct the name, or define that bean");
    }
  }

  private void checkType(SpelNode reference) {
    try {
      reference.getValue(new ExpressionState(resolvers));
    } catch (EvaluationException unknown) {
      throw written.mistake(
          "refers to " + reference.toStringAST() + ", which is not on the class path",
          "Write the type's full name, as in T(java.util.UUID)");
    }
  }
}
