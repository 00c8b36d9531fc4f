package dev.distlock.internal.startup.selfcall;

import dev.distlock.internal.declaration.LockedMethod;
import dev.distlock.internal.declaration.ReturnTypes;

/**
 * The locks that are sure to be held while some code runs.
 *
 * @param entry the locked method where the search began
 */
record HeldLock(LockedMethod entry, Until until) {

  /** How long the locks last, as seen from the method that the search is in. */
  enum Until {
    /** They may end as soon as the method returns. */
    RETURN,

    /** They last until the future, publisher or flow that the method returns has ended. */
    RESULT_ENDS
  }

  static HeldLock atEntry(LockedMethod entry) {
    boolean endsOnReturn = ReturnTypes.kindOf(entry).endsOnReturn();
    return new HeldLock(entry, endsOnReturn ? Until.RETURN : Until.RESULT_ENDS);
  }
}
