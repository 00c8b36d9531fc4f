package dev.distlock.chaos;

/**
 * One holder's time with one key, on the monotonic clock that all processes of a machine share.
 *
 * <p>{@code from} was read after the acquire returned, and {@code until} just before the last call
 * of {@code isHeld()} that answered true. So the library vouched for the lock through all of this
 * <em>valid lease</em>. It is a little shorter than the holder's belief, and leaves out whatever a
 * paused holder does once its lease has run out: guarding that is the register's job.
 *
 * @param permits 0 if exclusive
 * @param until 0 if the lock was never seen to be held
 * @param wrote the value that the register accepted; {@link #NOTHING}; or {@link #REFUSED_IN_LEASE}
 */
record Tenure(Resource key, int permits, long token, long from, long until, long wrote, long pid) {

  static final long NOTHING = 0;

  /** The register refused the token, and the lock was still held afterwards. */
  static final long REFUSED_IN_LEASE = -1;

  boolean isShared() {
    return permits > 0;
  }
}
