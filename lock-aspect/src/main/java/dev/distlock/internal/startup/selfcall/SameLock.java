package dev.distlock.internal.startup.selfcall;

import static org.springframework.beans.factory.BeanFactoryUtils.beanNamesForTypeIncludingAncestors;

import dev.distlock.LockKeyCustomizer;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockedMethod;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;

/** Decides whether a locked method that calls another through {@code this} holds its locks. */
public final class SameLock {

  private final Declarations declarations;
  private final ListableBeanFactory beans;

  public SameLock(Declarations declarations, ListableBeanFactory beans) {
    this.declarations = declarations;
    this.beans = beans;
  }

  /** Returns whether the caller is sure to hold every lock of the callee. */
  boolean isHeld(LockedMethod caller, LockedMethod callee, Values passed) {
    if (hasKeyCustomizer()) {
      return false; // It may give another key by the time of the inner call.
    }
    List<LockForm> held = locksOf(caller, Values.atEntry(Member.of(caller.method())));
    return locksOf(callee, passed).stream()
        .allMatch(needed -> held.stream().anyMatch(own -> own.includes(needed)));
  }

  private boolean hasKeyCustomizer() {
    return beanNamesForTypeIncludingAncestors(beans, LockKeyCustomizer.class, true, false).length
        > 0;
  }

  private List<LockForm> locksOf(LockedMethod locked, Values arguments) {
    Declaration first = declarations.find(locked.method(), locked.targetClass());
    return Stream.iterate(first, Objects::nonNull, Declaration::next)
        .map(lock -> LockForm.of(lock, locked, arguments))
        .toList();
  }
}
