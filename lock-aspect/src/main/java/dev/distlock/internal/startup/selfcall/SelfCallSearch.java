package dev.distlock.internal.startup.selfcall;

import static org.springframework.asm.Opcodes.ACC_BRIDGE;
import static org.springframework.asm.Opcodes.ACC_FINAL;
import static org.springframework.asm.Opcodes.ACC_PRIVATE;
import static org.springframework.asm.Opcodes.ACC_PROTECTED;
import static org.springframework.asm.Opcodes.ACC_STATIC;
import static org.springframework.asm.Opcodes.ACC_SYNTHETIC;
import static org.springframework.asm.Opcodes.INVOKEDYNAMIC;
import static org.springframework.asm.Opcodes.INVOKESPECIAL;
import static org.springframework.asm.Opcodes.PUTFIELD;

import dev.distlock.internal.declaration.LockScan;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.declaration.ReturnTypes;
import dev.distlock.internal.startup.selfcall.ClassCode.Body;
import dev.distlock.internal.startup.selfcall.MethodFlow.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the calls that a bean makes to its own locked methods without holding their keys.
 *
 * <p>The search starts at each <em>entry</em>: a method that can be called from outside. It follows
 * the bean and the entry's parameters through helpers, lambdas and nested classes. A value that is
 * only sometimes the bean, as in {@code self != null ? self : this}, is not followed.
 */
public final class SelfCallSearch {

  // What a value can be, besides the entry's parameter with an index of 0 or more.
  private static final int UNKNOWN = -1;
  private static final int BEAN = -2;
  private static final int NESTED_OBJECT = -3;

  /** The constructors that give Kotlin's {@code this::method} its receiver, after an arity. */
  private static final Pattern BINDS_RECEIVER =
      Pattern.compile(
          "kotlin/jvm/internal/\\w*FunctionReference\\w*\\.<init>\\(ILjava/lang/Object;.*");

  /**
   * What is known on the way into a method.
   *
   * @param values by their tags in {@link MethodFlow}
   * @param held the entry, while its lock is sure to be held
   * @param awaited whether that lock lasts until the future or publisher that the method returns
   *     ends
   */
  private record Known(Map<String, Integer> values, @Nullable LockedMethod held, boolean awaited) {}

  private final BeanCode code;
  private final SameLock sameLock;
  private final Map<String, LockedMethod> locks = new HashMap<>();
  private final Set<List<?>> visits = new HashSet<>();
  private final Set<Body> reached = new HashSet<>();
  private final List<SelfCall> found = new ArrayList<>();

  public SelfCallSearch(List<LockedMethod> locked, SameLock sameLock) {
    this.code = new BeanCode(locked.get(0).targetClass());
    this.sameLock = sameLock;
    locked.forEach(each -> locks.put(BeanCode.signature(each.method()), each));
  }

  /**
   * Searches the bean's class.
   *
   * @param calledDirectly the names of the methods that are called on the bean and not its proxy
   */
  public List<SelfCall> run(Set<String> calledDirectly, boolean subclassProxy) {
    Map<String, Integer> fields = new HashMap<>();
    code.fieldsHoldingThis().forEach(field -> fields.put(MethodFlow.FIELD + field, BEAN));
    List<Body> methods = new ArrayList<>(code.methods(code.beanClass));
    // A protected method that the bean calls is a step of its callers, which may hold the key.
    methods.sort(Comparator.comparing(body -> body.is(ACC_PROTECTED)));
    for (Body body : methods) {
      LockedMethod lock = body.is(ACC_PRIVATE) ? null : locks.get(body.signature());
      if (lock != null
          || calledDirectly.contains(LockScan.sourceName(body.name()))
          || isEntry(body, subclassProxy)) {
        int parameters = lock == null ? 0 : lock.method().getParameterCount();
        List<Integer> arguments =
            IntStream.concat(IntStream.of(BEAN), IntStream.range(0, parameters)).boxed().toList();
        boolean awaited = lock != null && !ReturnTypes.kindOf(lock).endsOnReturn();
        follow(body, new Known(withArguments(fields, arguments), lock, awaited), null);
      }
    }
    return found;
  }

  private boolean isEntry(Body body, boolean subclassProxy) {
    if (body.name().equals("<init>")) {
      return body.owner().name.equals(code.beanClass);
    }
    // A method such as Converter.andThen calls this.convert, but the application did not write it
    // and seldom uses it. Counting it would refuse every locked Converter.
    boolean combinator =
        body.owner().isInterface && body.signature().endsWith(")L" + body.owner().name + ";");
    // A subclass cannot forward a final method, so there "this" is the proxy.
    boolean runsOnProxy = subclassProxy && body.is(ACC_FINAL);
    boolean helper = body.is(ACC_PRIVATE) || (body.is(ACC_PROTECTED) && reached.contains(body));
    return !(helper || combinator || runsOnProxy);
  }

  /** Follows a method's calls. {@code from} is the call that led here, or null for an entry. */
  private void follow(Body body, Known known, @Nullable StackTraceElement from) {
    // Generated code is reported under its caller's name, so each caller visits it anew.
    if (!visits.add(Arrays.asList(body, known, isGenerated(body) ? from : null))) {
      return;
    }
    reached.add(body);
    Callbacks callbacks = new Callbacks(body.flow().steps, known.awaited());
    for (Step step : body.flow().steps) {
      List<Integer> passed = valuesOf(step, known.values());
      if (!step.member().contains("(")
          || !(passed.contains(BEAN) || passed.contains(NESTED_OBJECT))) {
        continue;
      }
      boolean creates =
          step.member().startsWith("<init>")
              && (step.opcode() == INVOKEDYNAMIC || passed.get(0) == UNKNOWN);
      boolean inTime =
          !(creates || step.opcode() == INVOKEDYNAMIC) || callbacks.runsInTime(step.product());
      LockedMethod held = inTime ? known.held() : null;
      StackTraceElement place = place(body, step.line(), from);
      if (!creates) {
        Map<String, Integer> values = withArguments(known.values(), passed);
        call(step, passed, new Known(values, held, callbacks.awaitsResultOf(step)), place);
      } else if (code.includes(step.owner())) {
        create(step, passed, new Known(known.values(), held, false), place);
      }
    }
  }

  private void call(
      Step step, List<Integer> passed, Known known, @Nullable StackTraceElement place) {
    Body target = code.resolve(step);
    if (passed.get(0) == BEAN && (target == null || !target.is(ACC_PRIVATE | ACC_STATIC))) {
      boolean toSuper = step.opcode() == INVOKESPECIAL;
      LockedMethod needed = locks.get(step.member());
      LockedMethod held = known.held();
      // An override that calls super is still the one locked call.
      if (needed != null && !(toSuper && needed.equals(held))) {
        boolean isHeld =
            held != null
                && sameLock.isHeld(
                    held,
                    needed,
                    index -> index + 1 < passed.size() ? passed.get(index + 1) : UNKNOWN);
        if (place != null && !isHeld) {
          found.add(new SelfCall(needed, place));
        }
        return;
      }
      target = toSuper ? target : code.resolve(code.beanClass, step.member());
    }
    if (target != null) {
      follow(target, known, place);
    }
  }

  /** Assumes that every method of a nested class is called, once it has been given the bean. */
  private void create(
      Step step, List<Integer> passed, Known known, @Nullable StackTraceElement place) {
    List<Integer> arguments =
        new ArrayList<>(passed.subList(step.opcode() == INVOKEDYNAMIC ? 0 : 1, passed.size()));
    arguments.add(0, NESTED_OBJECT);
    Map<String, Integer> fields = new HashMap<>(known.values());
    capture(step, arguments, fields);
    for (Body method : code.methods(step.owner())) {
      boolean constructs =
          method.owner().name.equals(step.owner()) && method.signature().equals(step.member());
      if (constructs
          || !(method.is(ACC_PRIVATE | ACC_SYNTHETIC) || method.name().equals("<init>"))) {
        Map<String, Integer> values =
            withArguments(fields, constructs ? arguments : List.of(NESTED_OBJECT));
        follow(method, new Known(values, known.held(), false), place);
      }
    }
  }

  /** Notes what a constructor, and those that it calls in turn, store in the object's fields. */
  private void capture(Step constructor, List<Integer> arguments, Map<String, Integer> fields) {
    if (constructor.matches(BINDS_RECEIVER)) {
      fields.put(MethodFlow.FIELD + "receiver:Ljava/lang/Object;", arguments.get(2));
    }
    Body body = code.resolve(constructor);
    for (Step step : body == null ? List.<Step>of() : body.flow().steps) {
      List<Integer> passed = valuesOf(step, withArguments(fields, arguments));
      if (step.opcode() == PUTFIELD) {
        // Only the fields that a compiler adds for captured variables are sure not to change.
        boolean mayChange = passed.get(1) >= 0 && !step.member().matches("(val)?\\$.*");
        fields.put(MethodFlow.FIELD + step.member(), mayChange ? UNKNOWN : passed.get(1));
      } else if (step.member().startsWith("<init>") && step.product().equals(MethodFlow.THIS)) {
        capture(step, passed, fields);
      }
    }
  }

  private static List<Integer> valuesOf(Step step, Map<String, Integer> values) {
    return step.operands().stream().map(tag -> values.getOrDefault(tag, UNKNOWN)).toList();
  }

  /** Returns the same fields, with other arguments. */
  private static Map<String, Integer> withArguments(
      Map<String, Integer> values, List<Integer> arguments) {
    Map<String, Integer> next = new HashMap<>(values);
    next.keySet().removeIf(tag -> tag.startsWith(MethodFlow.ARGUMENT));
    for (int i = 0; i < arguments.size(); i++) {
      next.put(MethodFlow.ARGUMENT + i, arguments.get(i));
    }
    return next;
  }

  /** Returns where the author would look for a call, or null if only a compiler wrote it. */
  private static @Nullable StackTraceElement place(
      Body body, int line, @Nullable StackTraceElement from) {
    String file = body.owner().sourceFile;
    if (!isGenerated(body) || (from == null && !body.is(ACC_SYNTHETIC | ACC_BRIDGE))) {
      return new StackTraceElement(body.owner().name.replace('/', '.'), body.name(), file, line);
    }
    return from == null || body.is(ACC_BRIDGE)
        ? from
        : new StackTraceElement(from.getClassName(), from.getMethodName(), file, line);
  }

  /** Not every compiler marks its lambdas as synthetic, but all put a $ in their names. */
  private static boolean isGenerated(Body body) {
    return body.is(ACC_SYNTHETIC | ACC_BRIDGE)
        || body.name().contains("$")
        || body.owner().name.matches(".*\\$\\d+");
  }
}
