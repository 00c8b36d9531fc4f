package dev.distlock.demo.launcher;

/** What a rush is asked to do. Each buyer wants one unit. */
record Plan(boolean locked, int units, int buyers) {

  static final int UNITS = 20;
  static final int BUYERS = 60;

  static Plan standard(boolean locked) {
    return new Plan(locked, UNITS, BUYERS);
  }
}
