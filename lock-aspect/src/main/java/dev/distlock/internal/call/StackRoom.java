package dev.distlock.internal.call;

/**
 * Makes a runaway recursion overflow before the library has touched anything that threads share.
 *
 * <p>A {@link StackOverflowError} can strike between any two calls, also inside {@code finally}. In
 * a recursion through a locked method it always strikes in the library, whose frames are the
 * deepest. It would leave a queue half changed, or a key taken. So each way into the library first
 * uses more stack than the library will need. The release runs at the same depth as that check.
 */
public final class StackRoom {

  /** These make about 22 KB once compiled, in under half a microsecond. */
  private static final int FRAMES = 400;

  private StackRoom() {}

  /** Throws {@link StackOverflowError} unless the stack has room. */
  public static void require() {
    int unused = descend(FRAMES, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }

  /** The arguments are ballast. They make each frame wide, which is quicker than many frames. */
  @SuppressWarnings("UnusedVariable")
  private static int descend(
      int frames,
      long w0,
      long w1,
      long w2,
      long w3,
      long w4,
      long w5,
      long w6,
      long w7,
      long w8,
      long w9,
      long w10,
      long w11,
      long w12,
      long w13,
      long w14,
      long w15) {
    return frames == 0
        ? 0
        : 1 + descend(frames - 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }
}
