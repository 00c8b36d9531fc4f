package dev.distlock.internal.startup.selfcall;

import static org.springframework.asm.Opcodes.ACC_BRIDGE;
import static org.springframework.asm.Opcodes.ACC_FINAL;
import static org.springframework.asm.Opcodes.ACC_PRIVATE;
import static org.springframework.asm.Opcodes.ACC_PROTECTED;
import static org.springframework.asm.Opcodes.ACC_STATIC;
import static org.springframework.asm.Opcodes.ACC_SYNTHETIC;

import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.startup.selfcall.ClassCode.Body;
import dev.distlock.internal.startup.selfcall.MethodFlow.Call;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;
import org.springframework.util.StringUtils;

/**
 * Finds the calls that a bean makes to its own locked methods without holding their keys.
 *
 * <p>The search starts at each method that can be called from outside, and follows the bean itself
 * through helpers, lambdas and nested classes. It also follows the first method's arguments, which
 * tells whether that method's key is the one needed further down. A value that is only sometimes
 * the bean, as in {@code self != null ? self : this}, is not followed.
 */
public final class SelfCallSearch {

  /** Ends the search in a method that calls itself with a property of its argument. */
  private static final int LONGEST_PATH = 4;

  private static final Pattern ANONYMOUS = Pattern.compile(".*\\$\\d+");

  private sealed interface Value {}

  /** A value as SpEL would name it: {@code #p0.id}, from the arguments of the first method. */
  private record Path(String text) implements Value {}

  private static final Path UNKNOWN = new Path("?");

  /** The bean, or an object of a nested class that was given the bean. */
  private static final class Instance implements Value {
    final String type;
    final Map<String, Value> fields = new HashMap<>();

    Instance(String type) {
      this.type = type;
    }
  }

  /** One for each locked method, so compared by identity. */
  private static final class Lock {
    final LockedMethod method;
    final Declaration declaration;
    final List<String> parameters = new ArrayList<>();

    Lock(LockedMethod method, Declaration declaration) {
      this.method = method;
      this.declaration = declaration;
      for (int i = 0; i < method.method().getParameterCount(); i++) {
        parameters.add("#p" + i);
      }
    }
  }

  private final BeanCode code;
  private final Instance bean;
  private final Set<String> calledDirectly;
  private final boolean subclassProxy;
  private final Map<String, Lock> locks = new HashMap<>();
  private final Map<List<?>, Instance> instances = new HashMap<>();
  private final Set<List<?>> visits = new HashSet<>();
  private final Set<Body> reached = new HashSet<>();
  private final List<SelfCall> found = new ArrayList<>();

  /**
   * Prepares the search of one bean class.
   *
   * @param calledDirectly the names of the methods that are called on the bean and not its proxy
   */
  public SelfCallSearch(
      List<LockedMethod> locked,
      Declarations declarations,
      Set<String> calledDirectly,
      boolean subclassProxy) {
    this.code = new BeanCode(locked.get(0).targetClass());
    this.bean = new Instance(code.beanClass);
    this.calledDirectly = calledDirectly;
    this.subclassProxy = subclassProxy;
    for (LockedMethod each : locked) {
      Declaration declaration = declarations.find(each.method(), each.targetClass());
      locks.put(
          each.method().getName() + Type.getMethodDescriptor(each.method()),
          new Lock(each, Objects.requireNonNull(declaration)));
    }
  }

  public List<SelfCall> run() {
    if (!code.mentionsAny(locks.keySet())) {
      return List.of();
    }
    code.fieldsHoldingThis().forEach(name -> bean.fields.put(name, bean));
    List<Body> entries = methodsOf(bean);
    entries.removeIf(body -> !isEntry(body));
    // A protected method that the bean calls is a step of its callers, which may hold the key.
    entries.sort((one, other) -> Boolean.compare(one.is(ACC_PROTECTED), other.is(ACC_PROTECTED)));
    for (Body entry : entries) {
      Lock lock = entry.is(ACC_PRIVATE) ? null : locks.get(entry.signature);
      if (!entry.is(ACC_PROTECTED) || !reached.contains(entry) || lock != null || isDirect(entry)) {
        List<Value> arguments = new ArrayList<>(List.of(bean));
        if (lock != null) {
          lock.parameters.forEach(name -> arguments.add(new Path(name)));
        }
        follow(entry, arguments, lock, null);
      }
    }
    return found;
  }

  private boolean isEntry(Body body) {
    if (body.name.equals("<init>")) {
      return body.owner.name.equals(bean.type);
    }
    // Like Converter.andThen, it comes with the interface whether or not anyone uses it.
    boolean combinator =
        body.owner.isInterface && body.signature.endsWith(")L" + body.owner.name + ";");
    // A subclass cannot forward a final method, so there "this" is the proxy.
    boolean runsOnProxy = subclassProxy && body.is(ACC_FINAL);
    return isDirect(body) || !(body.is(ACC_PRIVATE) || combinator || runsOnProxy);
  }

  private boolean isDirect(Body body) {
    return calledDirectly.contains(body.name);
  }

  /** Returns the instance methods, less those that are overridden. */
  private List<Body> methodsOf(Instance object) {
    List<Body> methods = new ArrayList<>();
    for (ClassCode type : code.lineage(object.type)) {
      for (Body body : type.bodies.values()) {
        if (!body.is(ACC_STATIC)
            && (body.is(ACC_PRIVATE) || body == code.resolve(object.type, body.signature))) {
          methods.add(body);
        }
      }
    }
    return methods;
  }

  /**
   * Follows a method's calls.
   *
   * @param held the lock of the first method, while that is sure to be held
   * @param from the call that led here, or null from outside
   */
  private void follow(
      Body body, List<Value> arguments, @Nullable Lock held, @Nullable StackTraceElement from) {
    // Generated code is reported under its caller's name, so each caller visits it anew.
    if (!visits.add(Arrays.asList(body, isGenerated(body) ? from : null, arguments, held))) {
      return;
    }
    reached.add(body);
    MethodFlow.Summary summary = body.flow.summary();
    Map<Origin, Value> created = new HashMap<>();
    if (body.name.equals("<init>") && arguments.get(0) instanceof Instance own && own != bean) {
      summary
          .fields()
          .forEach((name, value) -> own.fields.put(name, valueOf(value, arguments, created)));
    }
    for (Call call : summary.calls()) {
      List<Value> passed = new ArrayList<>();
      boolean leadsToBean = false;
      for (Origin argument : call.arguments()) {
        Value value = valueOf(argument, arguments, created);
        leadsToBean |= value instanceof Instance;
        passed.add(value);
      }
      if (!leadsToBean) {
        continue;
      }
      // The lock of a future or a publisher lasts beyond the method's return.
      boolean outlivesLock =
          held != null
              && held.declaration.resultKind().endsOnReturn()
              && summary.escaping().contains(call.created());
      Lock stillHeld = outlivesLock ? null : held;
      StackTraceElement place = place(body, call.line(), from);
      if (passed.get(0) instanceof Instance || !call.signature().startsWith("<init>")) {
        enter(call, passed, stillHeld, place);
      } else if (code.includes(call.owner())) {
        created.put(call.created(), create(call, passed, stillHeld, place));
      }
    }
  }

  private void enter(
      Call call, List<Value> arguments, @Nullable Lock held, @Nullable StackTraceElement place) {
    Body named = code.includes(call.owner()) ? code.resolve(call.owner(), call.signature()) : null;
    Body target = call.exact() ? named : null;
    if (named != null && named.is(ACC_PRIVATE | ACC_STATIC)) {
      target = named;
    } else if (arguments.get(0) instanceof Instance receiver) {
      Lock needed = receiver == bean ? locks.get(call.signature()) : null;
      // An override that calls super is still the one locked call.
      if (needed != null && !(call.exact() && needed == held)) {
        if (place != null && !covers(held, needed, arguments)) {
          found.add(new SelfCall(needed.method, place));
        }
        return;
      }
      target = call.exact() ? named : code.resolve(receiver.type, call.signature());
    }
    if (target != null) {
      follow(target, arguments, held, place);
    }
  }

  /** Runs a nested class's constructor, and assumes that each of its methods is then called. */
  private Instance create(
      Call call, List<Value> arguments, @Nullable Lock held, @Nullable StackTraceElement place) {
    // By type, or a class that creates more of its kind would never be done.
    List<?> given = arguments.stream().map(a -> a instanceof Instance i ? i.type : a).toList();
    List<?> kind = Arrays.asList(call, given, held);
    Instance object = new Instance(call.owner());
    Instance known = instances.putIfAbsent(kind, object);
    if (known != null) {
      return known;
    }
    arguments.set(0, object);
    enter(call, arguments, held, place);
    for (Body method : methodsOf(object)) {
      if (!method.name.equals("<init>") && !method.is(ACC_SYNTHETIC)) {
        follow(method, List.of(object), held, place);
      }
    }
    return object;
  }

  private static boolean covers(@Nullable Lock held, Lock needed, List<Value> arguments) {
    List<String> passed =
        IntStream.rangeClosed(1, needed.parameters.size())
            .mapToObj(i -> at(arguments, i) instanceof Path path ? path.text() : UNKNOWN.text())
            .toList();
    return held != null && held.declaration.covers(held.parameters, needed.declaration, passed);
  }

  private static Value valueOf(Origin origin, List<Value> arguments, Map<Origin, Value> created) {
    if (origin instanceof Origin.Argument argument) {
      return at(arguments, argument.index());
    }
    if (origin instanceof Origin.Property property) {
      Value owner = valueOf(property.owner(), arguments, created);
      if (owner instanceof Instance object) {
        return object.fields.getOrDefault(property.name(), UNKNOWN);
      }
      String path = ((Path) owner).text();
      return owner.equals(UNKNOWN) || StringUtils.countOccurrencesOf(path, ".") == LONGEST_PATH
          ? UNKNOWN
          : new Path(path + "." + property.name());
    }
    return origin instanceof Origin.Created ? created.getOrDefault(origin, UNKNOWN) : UNKNOWN;
  }

  private static Value at(List<Value> arguments, int index) {
    return index < arguments.size() ? arguments.get(index) : UNKNOWN;
  }

  /** Returns where the author would look for a call, or null if only a compiler wrote it. */
  private static @Nullable StackTraceElement place(
      Body body, int line, @Nullable StackTraceElement from) {
    String file = body.owner.sourceFile;
    int known = line > 0 ? line : -1;
    if (!isGenerated(body) || (from == null && !body.is(ACC_SYNTHETIC | ACC_BRIDGE))) {
      return new StackTraceElement(body.owner.name.replace('/', '.'), body.name, file, known);
    }
    return from == null || body.is(ACC_BRIDGE)
        ? from
        : new StackTraceElement(from.getClassName(), from.getMethodName(), file, known);
  }

  /** Not every compiler marks its lambdas as synthetic, but all put a $ in their names. */
  private static boolean isGenerated(Body body) {
    return body.is(ACC_SYNTHETIC | ACC_BRIDGE)
        || body.name.contains("$")
        || ANONYMOUS.matcher(body.owner.name).matches();
  }
}
