package dev.distlock.internal.startup.selfcall;

import static org.springframework.beans.factory.BeanFactoryUtils.beanNamesForTypeIncludingAncestors;

import dev.distlock.LockKeyCustomizer;
import dev.distlock.internal.declaration.Declaration;
import dev.distlock.internal.declaration.Declarations;
import dev.distlock.internal.declaration.LockedMethod;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.springframework.beans.factory.ListableBeanFactory;

/** Decides whether a locked method that calls another through {@code this} holds its locks. */
public record SameLock(Declarations declarations, ListableBeanFactory beans) {

  /** Returns whether the caller is sure to hold every lock of the callee. */
  boolean isHeld(LockedMethod caller, LockedMethod callee, Values passed) {
    // A customizer may answer differently by the time of the inner call.
    return beanNamesForTypeIncludingAncestors(beans, LockKeyCustomizer.class, true, false).length
            == 0
        && locks(callee, passed::argument)
            .allMatch(needed -> locks(caller, slot -> slot).anyMatch(own -> own.includes(needed)));
  }

  private Stream<LockForm> locks(LockedMethod locked, IntUnaryOperator arguments) {
    Declaration first = declarations.find(locked.method(), locked.targetClass());
    return Stream.iterate(first, Objects::nonNull, Declaration::next)
        .map(lock -> new LockForm(lock, locked, arguments));
  }
}
