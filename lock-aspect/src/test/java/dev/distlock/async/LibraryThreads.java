package dev.distlock.async;

import java.util.List;

/** Tells the library's I/O and timer threads by what lies below the caller on their stacks. */
final class LibraryThreads {

  private LibraryThreads() {}

  static List<String> ioAndTimerFrames() {
    return StackWalker.getInstance()
        .walk(
            frames ->
                frames
                    .map(StackWalker.StackFrame::getClassName)
                    .filter(
                        name ->
                            name.matches(
                                "io\\.(netty|lettuce)\\..*|dev\\.distlock\\.internal\\.(engine|redis|store)\\..*"))
                    .toList());
  }
}
