package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.expression.ExpressionMistake;
import dev.distlock.internal.expression.LockExpressionParser;
import dev.distlock.internal.expression.MethodVariables;
import java.util.Iterator;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Turns a method's annotations into {@link Declaration}s, and refuses those that cannot work. */
final class DeclarationParser {

  private final ConfigurableListableBeanFactory beans;
  private final Placeholders placeholders;
  private final OptionAttributes options;
  private final LockExpressionParser expressions;

  DeclarationParser(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
    this.placeholders = new Placeholders(beans);
    this.options = new OptionAttributes(placeholders);
    this.expressions = new LockExpressionParser(beans);
  }

  /**
   * Returns the method's first lock, which leads to the others.
   *
   * @throws DeclarationMistake if one of them cannot work
   */
  Declaration parse(String name, LockedMethod locked) {
    try {
      return parseRemaining(name, locked, locked.annotations().iterator());
    } catch (ExpressionMistake mistake) {
      throw new DeclarationMistake(mistake.problem(), mistake.fix());
    }
  }

  private Declaration parseRemaining(
      String name, LockedMethod locked, Iterator<DistributedLock> remaining) {
    DistributedLock lock = remaining.next();
    ResultKind kind = ReturnTypes.kindOf(locked);
    String key =
        lock.key().isEmpty() ? defaultKey(locked) : placeholders.resolve("key", lock.key());
    String condition = placeholders.resolve("condition", lock.condition());
    MethodVariables variables = locked.variables();
    return new Declaration(
        name,
        lock,
        options.read(lock),
        kind,
        Scheduling.of(lock, locked.method(), beans),
        expressions.key(key, variables),
        condition.isEmpty() ? null : expressions.condition(condition, variables),
        BusyAnswer.of(lock, locked, kind),
        remaining.hasNext() ? parseRemaining(name, locked, remaining) : null);
  }

  /** Returns the key of an annotation that names none, as a SpEL literal. */
  private static String defaultKey(LockedMethod locked) {
    if (locked.source() instanceof Class<?> annotated) {
      throw new DeclarationMistake(
          "the annotation is on a type and has no key, so each method would have a lock of its own",
          ("For one lock on all the methods, write key = \"'%s'\". For a lock per method, write"
                  + " key = \"method.declaringClass.name + '.' + methodName\"")
              .formatted(annotated.getName()));
    }
    return "'" + locked.defaultKey().replace("'", "''") + "'";
  }
}
