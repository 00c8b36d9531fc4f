package dev.distlock.internal.expression;

import dev.distlock.internal.expression.WrittenExpression.Attribute;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** Parses and checks the SpEL of keys and conditions. */
public final class LockExpressionParser {

  private final BeanFactory beans;

  /** Has the resolvers, and so the caches, that all calls use. */
  private final StandardEvaluationContext resolvers = new StandardEvaluationContext();

  public LockExpressionParser(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    resolvers.setBeanResolver(new BeanFactoryResolver(beans));
    resolvers.setTypeLocator(new StandardTypeLocator(beans.getBeanClassLoader()));
    // Creates the lazy resolvers now, before threads share them.
    resolvers.applyDelegatesTo(new StandardEvaluationContext());
  }

  /**
   * Parses a key.
   *
   * @throws ExpressionMistake if it cannot work
   */
  public LockExpression key(String text, MethodVariables variables) {
    if (text.isEmpty()) {
      throw new ExpressionMistake(
          "its key is blank", "Write a key, or leave it out to lock on the method's name");
    }
    WrittenExpression written = new WrittenExpression(Attribute.KEY, text);
    SpelNode tree = parse(written);
    ExpressionCheck check = new ExpressionCheck(written, variables, beans, resolvers);
    check.check(tree);
    new KeyTypeCheck(written, check, resolvers).check(tree);
    KeyText key = new KeyText(text);
    KeyPartGuards.insertInto(tree, key);
    return new LockExpression(text, tree, variables, resolversFor(key));
  }

  private StandardEvaluationContext resolversFor(KeyText key) {
    StandardEvaluationContext guarded = new StandardEvaluationContext();
    resolvers.applyDelegatesTo(guarded);
    // Each call copies this list, and an ArrayList is the quickest to copy.
    guarded.setMethodResolvers(new ArrayList<>(List.of(new KeyMethodGuards(key))));
    return guarded;
  }

  /**
   * Parses a condition.
   *
   * @throws ExpressionMistake if it cannot work
   */
  public LockExpression condition(String text, MethodVariables variables) {
    WrittenExpression written = new WrittenExpression(Attribute.CONDITION, text);
    SpelNode tree = parse(written);
    Class<?> type = new ExpressionCheck(written, variables, beans, resolvers).check(tree);
    if (!type.isAssignableFrom(Boolean.class) && type != String.class) {
      throw written.misspelled("gives " + type.getSimpleName() + ", not true or false");
    }
    return new LockExpression(text, tree, variables, resolvers);
  }

  private static SpelNode parse(WrittenExpression written) {
    try {
      return new SpelExpressionParser().parseRaw(written.text()).getAST();
    } catch (ExpressionException invalid) {
      throw written.misspelled("is not valid SpEL (" + invalid.getSimpleMessage() + ")");
    } catch (IllegalStateException unknownCharacter) {
      throw written.misspelled("is not valid SpEL (" + unknownCharacter.getMessage() + ")");
    }
  }
}
