package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.internal.Text;
import java.io.Serializable;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * A {@link DistributedLock} cannot work as written. The code that finds the mistake gives its cause
 * and fix, and its callers add the method and the bean. {@link Mistakes} joins several into one.
 */
public final class DeclarationMistake extends RuntimeException {

  private static final long serialVersionUID = 2L;

  private record Cause(String problem, String fix) implements Serializable {}

  private record Finding(Cause cause, String method, @Nullable String bean)
      implements Serializable {

    String place() {
      return bean == null ? method : method + " of bean " + Text.quote(bean);
    }
  }

  /** What the user reads: one cause, with every method that has it. */
  private record Entry(String description, String action) {}

  private List<Finding> findings;

  public DeclarationMistake(String problem, String fix) {
    this.findings = List.of(new Finding(new Cause(problem, fix), "a method", null));
  }

  /** Names the method in the message, and returns this exception. */
  public DeclarationMistake on(Method method, Class<?> targetClass) {
    Class<?> type =
        Proxy.isProxyClass(targetClass)
            ? method.getDeclaringClass()
            : ClassUtils.getUserClass(targetClass);
    String name =
        Arrays.stream(method.getParameterTypes())
            .map(Class::getSimpleName)
            .collect(Collectors.joining(", ", type.getName() + "." + method.getName() + "(", ")"));
    findings = findings.stream().map(each -> new Finding(each.cause(), name, null)).toList();
    return this;
  }

  /** Names the bean after the method, and returns this exception. */
  public DeclarationMistake inBean(String beanName) {
    findings =
        findings.stream().map(each -> new Finding(each.cause(), each.method(), beanName)).toList();
    return this;
  }

  /** Adds what the other reports. A method that has a mistake is named once for it. */
  void include(DeclarationMistake other) {
    Map<Finding, Finding> byCauseAndMethod = new LinkedHashMap<>();
    List<Finding> all = new ArrayList<>(findings);
    all.addAll(other.findings);
    for (Finding each : all) {
      byCauseAndMethod.merge(
          new Finding(each.cause(), each.method(), null),
          each,
          (first, later) -> first.bean() == null ? later : first);
    }
    findings = List.copyOf(byCauseAndMethod.values());
  }

  public String description() {
    return list(Entry::description);
  }

  public String action() {
    return list(Entry::action);
  }

  @Override
  public String getMessage() {
    return list(entry -> entry.description() + " " + entry.action());
  }

  /** Several entries are numbered, so that each action can be matched to its description. */
  private String list(Function<Entry, String> text) {
    List<Entry> entries = entries();
    if (entries.size() == 1) {
      return text.apply(entries.get(0));
    }
    return IntStream.range(0, entries.size())
        .mapToObj(i -> (i + 1) + ". " + text.apply(entries.get(i)))
        .collect(Collectors.joining(System.lineSeparator()));
  }

  private List<Entry> entries() {
    Map<Cause, String> places = new LinkedHashMap<>();
    for (Finding each : findings) {
      places.merge(each.cause(), each.place(), (earlier, next) -> earlier + " and on " + next);
    }
    List<Entry> entries = new ArrayList<>();
    places.forEach(
        (cause, place) ->
            entries.add(
                new Entry(
                    "@DistributedLock on " + place + " cannot work: " + cause.problem() + ".",
                    cause.fix() + ".")));
    return entries;
  }
}
