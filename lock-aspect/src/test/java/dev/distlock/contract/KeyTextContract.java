package dev.distlock.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import dev.distlock.support.Background;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

interface KeyTextContract extends Topic {

  static Stream<Named<String>> awkwardKeys() {
    return Stream.of(
        Named.of("a hash tag", "user:{42}:cart"),
        Named.of("an opening brace", "{"),
        Named.of("a closing brace", "}"),
        Named.of("empty braces", "{}"),
        Named.of("braces in reverse", "}a{b{}c}"),
        Named.of("quotes", "'\"]] \\ --"),
        Named.of("line breaks", "a\r\nb\n"),
        Named.of("spaces at both ends", " 1 2 3 "),
        Named.of("a zero byte", "a\0b"),
        Named.of("patterns", "%s %d .* [a-z]?"),
        Named.of("SpEL and a placeholder", "#{1/0} ${missing} T(System).exit(1)"),
        Named.of("Unicode", "订单:ÿ:🔒"),
        Named.of("4 KiB of ASCII", "k".repeat(4096)),
        Named.of("4 KiB of Unicode", "🔒".repeat(1024)));
  }

  @ParameterizedTest
  @MethodSource("awkwardKeys")
  default void anyTextIsAKeyThatCanBeHeldWaitedForAndShared(String key) {
    DistributedLocks locks = fleet().locks(B);
    LockHandle holder = fleet().hold(A, key);
    Background<String> reader =
        fleet().enqueue(B, key, () -> fleet().locked(B).shared(key, () -> locks.current().key()));
    fleet().awaitLine(key, 1);

    holder.close();

    assertThat(reader.result()).isEqualTo(key);
    assertFree(key);
  }

  @Test
  default void keysThatOnlyLookAlikeAreDifferentLocks() {
    List<String> keys = List.of("é", "É", "e\u0301", "é ", " é", "{é}", "é}", "é\n", "lock:é");

    List<LockHandle> locks = keys.stream().map(key -> fleet().hold(A, key)).toList();

    assertThat(locks).allMatch(LockHandle::isHeld).map(LockHandle::key).isEqualTo(keys);
    locks.forEach(LockHandle::close);
  }
}
