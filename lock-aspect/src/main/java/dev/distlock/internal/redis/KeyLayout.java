package dev.distlock.internal.redis;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.data.redis.connection.ClusterSlotHashUtil.SLOT_COUNT;
import static org.springframework.data.redis.connection.ClusterSlotHashUtil.calculateSlot;

import dev.distlock.internal.redis.recovery.StoredKey;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Names the keys in Redis. Stored format: version 2, which adds the last two.
 *
 * <pre>
 * lock key       prefix name
 * its ledger key prefix 0xFF [tag] "ledger:" name
 * fence counter  prefix 0xFF [tag] "fence"
 * roll           prefix 0xFF [tag] "roll"
 * held keys      prefix 0xFF  tag  "held"
 * </pre>
 *
 * <p>UTF-8 never contains 0xFF, so no lock name reaches a helper key, while an ACL pattern on the
 * prefix covers them all. In a cluster the tag is the smallest number, in braces, that hashes to
 * the lock key's slot; the name itself cannot serve, as it may contain braces.
 */
final class KeyLayout {

  private static final byte[] HELPER_BYTE = {(byte) 0xFF};
  private static final byte[] FENCE = "fence".getBytes(US_ASCII);
  private static final byte[] ROLL = "roll".getBytes(US_ASCII);
  private static final byte[] HELD = "held".getBytes(US_ASCII);

  /** Names a key that is never stored. */
  private static final byte[] ABSENT = "absent".getBytes(US_ASCII);

  private final String prefix;
  private final boolean cluster;
  private final byte[][] helperPrefixes;

  KeyLayout(String prefix, boolean cluster) {
    this.prefix = prefix;
    this.cluster = cluster;
    byte[] helperPrefix = join(prefix.getBytes(UTF_8), HELPER_BYTE);
    helperPrefixes = cluster ? tagEverySlot(helperPrefix) : new byte[][] {helperPrefix};
  }

  private static byte[][] tagEverySlot(byte[] helperPrefix) {
    byte[][] tagged = new byte[SLOT_COUNT][];
    for (int number = 0, missing = SLOT_COUNT; missing > 0; number++) {
      byte[] tag = ("{" + number + "}").getBytes(US_ASCII);
      int slot = calculateSlot(tag);
      if (tagged[slot] == null) {
        tagged[slot] = join(helperPrefix, tag);
        missing--;
      }
    }
    return tagged;
  }

  /** The slot is 0 outside a cluster, where any keys can share a script call. */
  StoredKey key(String name) {
    byte[] lock = prefix.concat(name).getBytes(UTF_8);
    int slot = cluster ? calculateSlot(lock) : 0;
    byte[] ledger = join(helperPrefixes[slot], "ledger:".concat(name).getBytes(UTF_8));
    return new StoredKey(slot, lock, ledger);
  }

  /** Returns the slot of every lock, unless they are {@linkplain #isSharded sharded}. */
  int onlySlot() {
    return key("").slot();
  }

  /** Returns the name of the lock with this key. */
  String name(String lock) {
    return lock.substring(Math.min(prefix.length(), lock.length()));
  }

  /** Returns whether locks lie in several slots, so that a lock script cannot reach the roll. */
  boolean isSharded() {
    return cluster && !prefix.contains("{");
  }

  /** Returns the keys of {@code roll.lua}. */
  List<byte[]> rollKeys(int slot) {
    return List.of(fence(slot), roll(slot));
  }

  /** Returns the keys with which {@code roll.lua} also checks the server's commands. */
  List<byte[]> rollKeysWithCheck(int slot) {
    return List.of(fence(slot), roll(slot), join(helperPrefixes[slot], ABSENT));
  }

  byte[] roll(int slot) {
    return join(helperPrefixes[slot], ROLL);
  }

  /** Returns where a slot's held keys are recorded against eviction: in the roll, if possible. */
  byte[] held(int slot) {
    return join(helperPrefixes[slot], isSharded() ? HELD : ROLL);
  }

  byte[] fence(int slot) {
    return join(helperPrefixes[slot], FENCE);
  }

  private static byte[] join(byte[] first, byte[] second) {
    return ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
  }
}
