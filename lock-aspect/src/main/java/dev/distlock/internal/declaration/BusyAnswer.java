package dev.distlock.internal.declaration;

import dev.distlock.DistributedLock;
import dev.distlock.LockBusyException;
import dev.distlock.WhenBusy;
import java.lang.reflect.Method;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a call returns in place of a {@link LockBusyException}. */
interface BusyAnswer {

  @Nullable Object answer(
      Object target, Object proxy, Object[] args, Supplier<LockBusyException> busy)
      throws Throwable;

  /** Returns the declared answer, or null if a busy lock is to be thrown. */
  static @Nullable BusyAnswer of(DistributedLock lock, LockedMethod locked, ResultKind kind) {
    if (!lock.fallback().isBlank()) {
      if (lock.whenBusy() == WhenBusy.SKIP) {
        throw new DeclarationMistake("it has both whenBusy = SKIP and a fallback", "Remove one");
      }
      Method fallback = new FallbackSignature(lock.fallback().strip(), locked).find();
      return Fallback.of(fallback, locked.targetClass());
    }
    if (lock.whenBusy() != WhenBusy.SKIP && !lock.oncePerPeriod()) {
      return null;
    }
    String attribute = lock.oncePerPeriod() ? "oncePerPeriod" : "whenBusy = SKIP";
    Object nothing = nothing(attribute, locked, kind);
    return (target, proxy, args, busy) -> nothing;
  }

  private static @Nullable Object nothing(String attribute, LockedMethod locked, ResultKind kind) {
    Class<?> type = locked.returnType().toClass();
    if (kind == ResultKind.MONO) {
      return Mono.empty();
    }
    if (kind == ResultKind.FLUX || kind == ResultKind.FLOW) {
      return Flux.empty();
    }
    if (type == Optional.class) {
      return Optional.empty();
    }
    if (ClassUtils.isVoidType(type) || (kind == ResultKind.SUSPEND && mayBeNull(locked, type))) {
      return null;
    }
    String types =
        kind == ResultKind.SUSPEND ? "Unit or a nullable type" : "void, Optional, Mono or Flux";
    throw new DeclarationMistake(
        "%s has no %s to return".formatted(attribute, type.getSimpleName()),
        "Name a fallback method instead, or return " + types);
  }

  private static boolean mayBeNull(LockedMethod suspending, Class<?> type) {
    return type.getName().equals("kotlin.Unit")
        || new MethodParameter(suspending.method(), -1).isOptional();
  }
}
