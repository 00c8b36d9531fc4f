package dev.distlock.internal.store;

/**
 * The store's answer to an {@link Ask}.
 *
 * @param fence above that of each earlier holder; 0 if the key is busy
 * @param holder who has a busy key, in words
 */
public record Answer(long fence, String holder) {
  public static final String SHARED = "shared holders";
  public static final String RESTING = "the minHoldTime of its last holder";

  public static Answer won(long fence) {
    return new Answer(fence, "");
  }

  public static Answer busy(String holder) {
    return new Answer(0, holder);
  }

  public boolean won() {
    return fence > 0;
  }
}
