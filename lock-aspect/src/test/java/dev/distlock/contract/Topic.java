package dev.distlock.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.distlock.LockBusyException;
import dev.distlock.LockOptions;
import dev.distlock.support.Fleet;

/** One part of {@link LockContract}. */
interface Topic {

  int A = 0;
  int B = 1;

  LockOptions EXCLUSIVE = LockOptions.defaults();
  LockOptions SHARED = LockOptions.defaults().shared();

  Fleet fleet();

  default void assertFree(String... keys) {
    assertThat(keys).allMatch(key -> fleet().isFree(B, key), "free");
  }

  default void assertTaken(String... keys) {
    assertThat(keys).allMatch(key -> !fleet().isFree(B, key), "taken");
  }

  default void assertBusy(int node, String key, LockOptions options) {
    assertThatExceptionOfType(LockBusyException.class)
        .isThrownBy(() -> fleet().acquire(node, key, options).close());
  }
}
