package dev.distlock.internal.startup.selfcall;

import java.util.List;

/** One class file's supertypes and method bodies. */
record ClassCode(List<String> supertypes, List<Body> bodies) {

  ClassCode {
    supertypes = List.copyOf(supertypes);
    bodies = List.copyOf(bodies);
  }
}
