package dev.distlock.internal.expression;

import dev.distlock.internal.Text;
import dev.distlock.internal.expression.KeyPart.Use;
import dev.distlock.internal.expression.UnstableText.Flaws;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.TypeDescriptor;
import org.springframework.expression.AccessException;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.MethodExecutor;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.support.ReflectiveMethodExecutor;
import org.springframework.expression.spel.support.ReflectiveMethodResolver;

/**
 * Checks the values that one key's method calls, such as {@code String.format}, put into the key.
 * It refuses a null and what is certain to differ between nodes. Of a value that only may differ,
 * such as a {@code BigDecimal}, it warns: the application may well keep that one uniform.
 *
 * <p>It is a subclass because SpEL caches a resolved method only for this kind of resolver.
 */
final class KeyMethodGuards extends ReflectiveMethodResolver {

  private static final Log log = LogFactory.getLog(KeyMethodGuards.class);

  private final KeyText key;
  private final AtomicBoolean warned = new AtomicBoolean();

  KeyMethodGuards(KeyText key) {
    this.key = key;
  }

  @Override
  public @Nullable MethodExecutor resolve(
      EvaluationContext context, Object target, String name, List<TypeDescriptor> argumentTypes)
      throws AccessException {
    MethodExecutor executor = super.resolve(context, target, name, argumentTypes);
    if (!(executor instanceof ReflectiveMethodExecutor reflective)) {
      return executor;
    }
    Method method = reflective.getMethod();
    Class<?> owner =
        Modifier.isStatic(method.getModifiers()) ? method.getDeclaringClass() : target.getClass();
    KeyMethod kind = KeyMethod.of(owner, name, argumentTypes.size());
    // SpEL resolves the method again when the type of the receiver or of an argument changes.
    boolean harmless =
        kind.usesReceiver()
            ? UnstableText.isPlain(target)
            : kind != KeyMethod.IDENTITY
                && argumentTypes.stream().allMatch(KeyMethodGuards::isPlain);
    return harmless ? executor : new Guarded(executor, method, kind);
  }

  /** The type of a null argument is null. */
  private static boolean isPlain(@Nullable TypeDescriptor type) {
    return type != null && UnstableText.isPlainType(type.getObjectType());
  }

  private void check(KeyPart part, String source) {
    Object value = part.value();
    if (value == null) {
      if (part.use() == Use.PRINTED || part.use() == Use.FORMATTED) {
        throw key.nullPart(source);
      }
      return;
    }
    Flaw flaw = flawIn(value, part.use(), Flaws.CERTAIN);
    if (flaw != null) {
      throw key.flawedPart(source, flaw);
    }
    Flaw doubt = warned.get() ? null : flawIn(value, part.use(), Flaws.POSSIBLE);
    if (doubt != null && warned.compareAndSet(false, true)) {
      log.warn(
          "The key %s may give two locks for the same thing: %s has %s. This is logged once."
              .formatted(Text.quote(key.expression()), source, doubt));
    }
  }

  private static @Nullable Flaw flawIn(Object value, Use use, Flaws sought) {
    return switch (use) {
      case PRINTED -> UnstableText.flawIn(value, sought);
      case ITERATED -> UnstableText.flawInOrderOf(value, sought);
      case HASHED -> UnstableHash.flawIn(value);
      case IDENTIFIED ->
          Flaw.of(
              value.getClass(),
              "whose identity differs on every node",
              UnstableText.USE_A_PROPERTY);
      case FORMATTED -> null;
    };
  }

  /** Catches any method, the application's own too, whose result shows an argument's identity. */
  private void checkIdentities(Collection<?> values, String result, String source, int depth) {
    for (Object value : values) {
      if (value == null || value instanceof CharSequence || depth > Contents.DEEPEST) {
        continue;
      }
      Flaw flaw = UnstableText.flawIn(value, Flaws.CERTAIN);
      if (flaw != null && result.contains(value.toString())) {
        throw key.flawedPart(source, flaw);
      }
      Collection<?> contents =
          value instanceof Object[] array ? Arrays.asList(array) : Contents.of(value);
      checkIdentities(contents, result, source, depth + 1);
    }
  }

  /** Calls a method just as SpEL would, and then checks what went into its result. */
  private final class Guarded implements MethodExecutor {
    private final MethodExecutor executor;
    private final Method method;
    private final KeyMethod kind;
    private final String source;

    Guarded(MethodExecutor executor, Method method, KeyMethod kind) {
      this.executor = executor;
      this.method = method;
      this.kind = kind;
      this.source =
          (kind.usesReceiver() ? "the receiver of " : "an argument of ") + method.getName() + "()";
    }

    @Override
    public TypedValue execute(
        EvaluationContext context, Object target, @Nullable Object... arguments)
        throws AccessException {
      // SpEL converts the arguments in their array, to the types that the method takes.
      List<@Nullable Object> unconverted = new ArrayList<>(Arrays.asList(arguments));
      TypedValue result = executor.execute(context, target, arguments);
      String text = result.getValue() instanceof CharSequence chars ? chars.toString() : "";
      if (kind != KeyMethod.UNKNOWN) {
        kind.partsOf(target, spread(arguments), text).forEach(part -> check(part, source));
      }
      if (UnstableText.showsIdentity(text)) {
        checkIdentities(unconverted, text, source, 0);
      }
      return result;
    }

    private List<@Nullable Object> spread(@Nullable Object[] arguments) {
      List<@Nullable Object> all = new ArrayList<>(Arrays.asList(arguments));
      int last = arguments.length - 1;
      if (method.isVarArgs()
          && arguments.length == method.getParameterCount()
          && arguments[last] instanceof Object[] rest) {
        all.remove(last);
        all.addAll(Arrays.asList(rest));
      }
      return all;
    }
  }
}
