package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.startup.selfcall.ClassCode.Body;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/** The bytecode of a bean's class, of its supertypes, and of the classes nested in those. */
final class BeanCode {

  final String beanClass;

  // The tags of a class file's constants.
  private static final int CLASS = 7;
  private static final int NAME_AND_TYPE = 12;

  private final Class<?> type;
  private final Set<String> topLevelClasses = new HashSet<>();
  private final Map<String, Optional<ClassReader>> files = new HashMap<>();
  private final Map<String, ClassCode> classes = new HashMap<>();
  private final Map<String, List<ClassCode>> lineages = new HashMap<>();

  BeanCode(Class<?> type) {
    this.type = type;
    this.beanClass = Type.getInternalName(type);
    if (Proxy.isProxyClass(type)) {
      ClassCode proxy = new ClassCode(beanClass);
      for (Class<?> implemented : type.getInterfaces()) {
        proxy.supertypes.add(Type.getInternalName(implemented));
      }
      classes.put(beanClass, proxy);
    }
    addHierarchy(type);
  }

  private void addHierarchy(@Nullable Class<?> member) {
    if (member != null && !member.getName().startsWith("java.")) {
      String name = Type.getInternalName(member);
      topLevelClasses.add(topLevel(name));
      file(name);
      addHierarchy(member.getSuperclass());
      for (Class<?> implemented : member.getInterfaces()) {
        addHierarchy(implemented);
      }
    }
  }

  /**
   * Returns whether any of this code names one of the methods, on whatever receiver. The constant
   * pools tell, at a fraction of the cost of reading the bodies.
   */
  boolean mentionsAny(Set<String> signatures) {
    List<String> queue = new ArrayList<>(files.keySet());
    for (int next = 0; next < queue.size(); next++) {
      ClassReader file = file(queue.get(next));
      char[] buffer = new char[file == null ? 0 : file.getMaxStringLength()];
      for (int item = 1; file != null && item < file.getItemCount(); item++) {
        int at = file.getItem(item);
        int tag = at == 0 ? 0 : file.readByte(at - 1);
        if (tag == NAME_AND_TYPE
            && signatures.contains(file.readUTF8(at, buffer) + file.readUTF8(at + 2, buffer))) {
          return true;
        }
        String named = tag == CLASS ? file.readUTF8(at, buffer) : null;
        if (named != null && includes(named) && !queue.contains(named)) {
          queue.add(named);
        }
      }
    }
    return false;
  }

  /** Returns whether the class shares its top-level class with the bean's or with a supertype. */
  boolean includes(String className) {
    return topLevelClasses.contains(topLevel(className));
  }

  /** Returns the fields that are only ever given {@code this}, and that nothing injects. */
  List<String> fieldsHoldingThis() {
    Map<String, Origin> stored = new HashMap<>();
    for (ClassCode code : lineage(beanClass)) {
      for (Body body : code.bodies.values()) {
        body.flow
            .summary()
            .fields()
            .forEach((name, value) -> stored.merge(name, value, Origin::either));
      }
    }
    stored.values().removeIf(value -> !(value instanceof Origin.Argument own && own.index() == 0));
    return stored.keySet().stream()
        .map(name -> ReflectionUtils.findField(type, name))
        .filter(field -> field != null && field.getAnnotations().length == 0)
        .map(Field::getName)
        .toList();
  }

  /** Returns the body that runs when the method is called on exactly that class, or null. */
  @Nullable Body resolve(String className, String signature) {
    for (ClassCode candidate : lineage(className)) {
      Body body = candidate.bodies.get(signature);
      if (body != null) {
        return body;
      }
    }
    return null;
  }

  /** Returns the class and its supertypes outside the JDK, in the order the JVM searches them. */
  List<ClassCode> lineage(String className) {
    List<ClassCode> lineage = lineages.get(className);
    if (lineage == null) {
      lineage = new ArrayList<>();
      addBeforeItsSupertypes(className, lineage);
      lineage.sort(Comparator.comparing(code -> code.isInterface));
      lineages.put(className, lineage);
    }
    return lineage;
  }

  private void addBeforeItsSupertypes(String className, List<ClassCode> lineage) {
    if (className.startsWith("java/")) {
      return;
    }
    ClassCode code = classes.computeIfAbsent(className, this::read);
    if (!lineage.contains(code)) {
      code.supertypes.forEach(supertype -> addBeforeItsSupertypes(supertype, lineage));
      lineage.add(0, code);
    }
  }

  private ClassCode read(String className) {
    ClassCode code = new ClassCode(className);
    ClassReader file = file(className);
    if (file != null) {
      file.accept(code, ClassReader.SKIP_FRAMES);
    }
    return code;
  }

  /** Returns null for a class that was generated at run time. */
  private @Nullable ClassReader file(String className) {
    return files.computeIfAbsent(className, this::open).orElse(null);
  }

  private Optional<ClassReader> open(String className) {
    try (InputStream file = type.getResourceAsStream("/" + className + ".class")) {
      return file == null ? Optional.empty() : Optional.of(new ClassReader(file));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the class file of " + className, e);
    }
  }

  private static String topLevel(String className) {
    int nesting = className.indexOf('$');
    return nesting < 0 ? className : className.substring(0, nesting);
  }
}
