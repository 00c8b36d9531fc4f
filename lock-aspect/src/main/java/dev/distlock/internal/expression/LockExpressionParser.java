package dev.distlock.internal.expression;

import java.util.function.BiFunction;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;

/** Parses and checks the SpEL of keys and conditions. */
public final class LockExpressionParser {

  private final StandardEvaluationContext shared = new StandardEvaluationContext();
  private final BeanFactory beanFactory;
  private final BiFunction<String, String, RuntimeException> refusal;

  /** {@code refusal} makes the exception for an invalid expression, from a problem and its fix. */
  public LockExpressionParser(
      ConfigurableListableBeanFactory beanFactory,
      BiFunction<String, String, RuntimeException> refusal) {
    this.refusal = refusal;
    this.beanFactory = beanFactory;
    shared.setBeanResolver(new BeanFactoryResolver(beanFactory));
    shared.setTypeLocator(new StandardTypeLocator(beanFactory.getBeanClassLoader()));
    // Creates the lazy resolvers now, before threads share them.
    shared.applyDelegatesTo(new StandardEvaluationContext());
  }

  public LockExpression key(String text, MethodVariables variables) {
    if (text.isEmpty()) {
      throw refusal.apply(
          "its key is blank", "Write a key, or leave it out to lock on the method's name");
    }

    ExpressionErrors errors =
        new ExpressionErrors("key", text, ExpressionErrors.keyAdvice(text), refusal);
    SpelNode tree = parse(errors);
    new ExpressionCheck(errors, variables, beanFactory, shared).check(tree);
    CheckedKeyPart.insertInto(tree);
    return new LockExpression(text, tree, variables, shared);
  }

  public LockExpression condition(String text, MethodVariables variables) {
    ExpressionErrors errors =
        new ExpressionErrors(
            "condition", text, "Write a test, as in condition = \"#amount > 0\"", refusal);
    SpelNode tree = parse(errors);
    Class<?> type = new ExpressionCheck(errors, variables, beanFactory, shared).check(tree);
    if (!type.isAssignableFrom(Boolean.class) && type != String.class) {
      throw errors.misspelled("gives " + type.getSimpleName() + ", not true or false");
    }
    return new LockExpression(text, tree, variables, shared);
  }

  private static SpelNode parse(ExpressionErrors errors) {
    try {
      return new SpelExpressionParser().parseRaw(errors.text()).getAST();
    } catch (ParseException | EvaluationException invalid) {
      throw errors.misspelled("is not valid SpEL (" + invalid.getSimpleMessage() + ")");
    } catch (IllegalStateException invalid) {
      // How SpEL's tokenizer reports a character that it does not know.
      throw errors.misspelled("is not valid SpEL (" + invalid.getMessage() + ")");
    }
  }
}
