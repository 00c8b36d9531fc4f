package dev.distlock.internal.call;

/** Something that relies on a {@link KeyInUse}, and keeps it from being freed. */
sealed interface KeyUser permits LockedCall, TransactionKeys {}
