package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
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
record ExpressionCheck(
    ExpressionErrors errors,
    MethodVariables variables,
    BeanFactory beanFactory,
    EvaluationContext shared) {

  private static final Pattern VARIABLE_IN_TEXT = Pattern.compile("#\\{?#?(\\w+)");

  /** Returns the type of the expression's value. */
  Class<?> check(SpelNode tree) {
    return typeOf(tree, ExpressionRoot.class, ExpressionRoot.class);
  }

  /**
   * Checks a node that is applied to {@code receiver}, where {@code self} is the root object or, in
   * a selection or projection, the element.
   */
  private Class<?> typeOf(SpelNode node, Class<?> receiver, Class<?> self) {
    if (node instanceof CompoundExpression) {
      Class<?> type = receiver;
      for (int i = 0; i < node.getChildCount(); i++) {
        type = typeOf(node.getChild(i), type, self);
      }
      return type;
    }
    if (node instanceof TypeReference) {
      return findType(node);
    }
    Class<?> inner = node instanceof Projection || node instanceof Selection ? Object.class : self;
    for (int i = 0; i < node.getChildCount(); i++) {
      if (!isMapKey(node, i)) {
        typeOf(node.getChild(i), inner, inner);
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
    } else if (node instanceof StringLiteral literal) {
      checkText(String.valueOf(literal.getLiteralValue().getValue()));
    } else if (node instanceof BeanReference) {
      checkBean(node.toStringAST());
    } else if (node instanceof FunctionReference) {
      throw errors.mistake(
          "calls a function, and none is defined",
          "Call a method: @bean.method() or T(type).method()");
    } else if (node instanceof Assign || node instanceof OpInc || node instanceof OpDec) {
      throw errors.mistake("assigns a value", "Only read values; to compare, write ==");
    }
    return Object.class;
  }

  /** SpEL reads a bare word as text in {@code map[word]} and in <code>{word: value}</code>. */
  private static boolean isMapKey(SpelNode parent, int child) {
    return parent.getChild(child) instanceof PropertyOrFieldReference
        && (parent instanceof Indexer || (parent instanceof InlineMap && child % 2 == 0));
  }

  private Class<?> variable(String name, Class<?> receiver) {
    if (name.equals("root") || name.equals("this")) {
      return name.equals("root") ? ExpressionRoot.class : receiver;
    }
    int index = variables.indexOf(name);
    if (index < 0) {
      throw errors.mistake(
          "uses #" + name + ", which is not a parameter", variables.variablesAdvice());
    }
    return variables.typeOf(index);
  }

  private Class<?> property(String name, Class<?> receiver) {
    Class<?> type = TypeMembers.propertyType(receiver, name);
    if (type != null || !TypeMembers.areAllKnown(receiver)) {
      return type == null ? Object.class : type;
    }
    if (receiver != ExpressionRoot.class) {
      throw lacks(receiver, "property " + name);
    }
    String problem = "has the bare word " + name + ", which SpEL reads as a property";
    throw variables.indexOf(name) < 0
        ? errors.misspelled(problem)
        : errors.mistake(
            problem, "Write #" + name + " for the parameter, or '" + name + "' for text");
  }

  private void checkMethod(String name, Class<?> receiver) {
    if (TypeMembers.areAllKnown(receiver) && !TypeMembers.hasMethod(receiver, name)) {
      throw receiver == ExpressionRoot.class
          ? errors.mistake(
              "calls " + name + "() on nothing",
              "For a method of this bean, write target." + name + "()")
          : lacks(receiver, "method " + name);
    }
  }

  private RuntimeException lacks(Class<?> type, String member) {
    return errors.mistake(
        "uses the " + member + ", which " + type.getName() + " does not have",
        "Correct the name, or make that member public");
  }

  /** {@code 'order:#id'} is valid SpEL, and would be the same key for every order. */
  private void checkText(String text) {
    Matcher variable = VARIABLE_IN_TEXT.matcher(text);
    while (errors.attribute().equals("key") && variable.find()) {
      if (variables.indexOf(variable.group(1)) >= 0) {
        throw errors.misspelled(
            "has #" + variable.group(1) + " inside quotes, where it is only text");
      }
    }
  }

  private void checkBean(String reference) {
    String name = reference.replaceAll("^@|'", "");
    if (!beanFactory.containsBean(name)) {
      throw errors.mistake(
          "refers to the bean " + Text.quote(name) + ", which does not exist",
          "Correct the name, or define that bean");
    }
  }

  private Class<?> findType(SpelNode reference) {
    try {
      reference.getValue(new ExpressionState(shared));
      return Object.class;
    } catch (EvaluationException unknown) {
      throw errors.mistake(
          "refers to " + reference.toStringAST() + ", which is not on the class path",
          "Write the type's full name, as in T(java.util.UUID)");
    }
  }
}
