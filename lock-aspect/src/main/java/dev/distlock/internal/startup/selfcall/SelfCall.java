package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.declaration.DeclarationMistake;
import dev.distlock.internal.declaration.LockScan;
import dev.distlock.internal.declaration.LockedMethod;
import java.util.Collection;
import java.util.stream.Stream;

/**
 * A call to a locked method that misses the proxy.
 *
 * @param caller where the call is written. A lambda or an anonymous class counts as part of the
 *     method around it
 */
public record SelfCall(LockedMethod callee, StackTraceElement caller) {

  /**
   * Returns whether one of the names is the caller's, in its own class or in the bean's. A name may
   * leave out the package.
   */
  public boolean isAmong(Collection<String> names) {
    return Stream.of(caller.getClassName(), callee.targetClass().getName())
        .flatMap(type -> Stream.of(type + "." + sourceName(), type + "." + caller.getMethodName()))
        .map(own -> "." + dotted(own))
        .anyMatch(own -> names.stream().anyMatch(name -> own.endsWith("." + dotted(name))));
  }

  public DeclarationMistake mistake(String bean) {
    return callee.invalid(
        bean,
        caller + " calls it through this, which misses Spring's proxy and takes no lock",
        ("Call it on an injected reference to the bean (@Lazy or ObjectProvider), move it to another"
                + " bean, or give the caller the same lock if there is no LockKeyCustomizer."
                + " If the call is meant to take no lock,"
                + " add %s.%s to distributed-lock.allow-self-calls")
            .formatted(caller.getClassName(), sourceName()));
  }

  private String sourceName() {
    return LockScan.sourceName(caller.getMethodName());
  }

  private static String dotted(String name) {
    return name.replace('$', '.');
  }
}
