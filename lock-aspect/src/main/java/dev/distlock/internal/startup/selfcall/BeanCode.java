package dev.distlock.internal.startup.selfcall;

import static org.aspectj.apache.bcel.Constants.ACC_PRIVATE;
import static org.aspectj.apache.bcel.Constants.ACC_STATIC;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.logging.LogFactory;
import org.aspectj.apache.bcel.generic.Type;
import org.jspecify.annotations.Nullable;

/**
 * The bytecode of a bean's class, of its supertypes outside the JDK, and of the classes nested in
 * those.
 */
public final class BeanCode {

  final Class<?> type;

  private final Map<String, ClassCode> classes = new HashMap<>();

  public BeanCode(Class<?> type) {
    this.type = type;
  }

  /** Returns whether the method is one that Kotlin's {@code @JvmOverloads} wrote. */
  public boolean isKotlinOverload(Method method) {
    Body body = resolve(type.getName(), method.getName() + Type.getSignature(method));
    // All that it does is call the function of its name with default arguments.
    List<Step> calls =
        body == null ? List.of() : body.steps().stream().filter(Step::isCall).toList();
    return calls.size() == 1 && calls.get(0).member().startsWith(method.getName() + "$default(");
  }

  /** Returns whether the class shares its top-level class with the bean's or with a supertype. */
  boolean includes(String className) {
    String topLevel = className.split("\\$", 2)[0] + "$";
    return lineage(type.getName()).stream().anyMatch(own -> (own + "$").startsWith(topLevel));
  }

  /** Returns the class's constructors and instance methods, less those that are overridden. */
  List<Body> methods(String className) {
    return bodies(className)
        .filter(body -> !body.is(ACC_STATIC))
        .filter(
            body ->
                body.is(ACC_PRIVATE)
                    || body.isConstructor()
                    || body.equals(resolve(className, body.signature())))
        .toList();
  }

  /** Returns the body that runs when the method is called on exactly that class, or null. */
  @Nullable Body resolve(String className, String signature) {
    return bodies(className)
        .filter(body -> body.signature().equals(signature))
        .findFirst()
        .orElse(null);
  }

  /** Returns the class's own and inherited bodies, in the order that the JVM searches them. */
  private Stream<Body> bodies(String className) {
    return lineage(className).stream()
        .flatMap(name -> read(name).bodies().stream())
        .sorted(Comparator.comparing(body -> body.owner().isInterface()));
  }

  /** Returns the class and its supertypes, each before those that it extends. */
  private List<String> lineage(String className) {
    List<String> lineage = new ArrayList<>(List.of(className));
    for (String supertype : read(className).supertypes()) {
      List<String> inherited = lineage(supertype);
      lineage.removeAll(inherited);
      lineage.addAll(inherited);
    }
    return lineage;
  }

  private ClassCode read(String className) {
    return classes.computeIfAbsent(className, this::open);
  }

  /** A file that is encrypted, or newer than the parser, is no fault in the application. */
  private ClassCode open(String name) {
    try (InputStream file = type.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
      if (file != null && !name.startsWith("java.")) {
        return ClassCode.read(file, name);
      }
    } catch (IOException | RuntimeException unreadable) {
      LogFactory.getLog(BeanCode.class)
          .warn(
              "Cannot read the class file of %s (%s). Make sure that it calls no locked method through this"
                  .formatted(name, unreadable));
    }
    // A class that was generated at run time has no file to name its interfaces.
    List<String> interfaces = Stream.of(type.getInterfaces()).map(Class::getName).toList();
    return new ClassCode(name.equals(type.getName()) ? interfaces : List.of(), List.of());
  }
}
