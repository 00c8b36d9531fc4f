package dev.distlock.demo.launcher;

import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.util.Arrays;

final class Programs {

  private Programs() {}

  /** Returns the path of the first of these programs that is on PATH, or skips the test. */
  static String require(String... names) {
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
        .flatMap(directory -> Arrays.stream(names).map(name -> new File(directory, name)))
        .filter(file -> file.isFile() && file.canExecute())
        .map(File::getAbsolutePath)
        .findFirst()
        .orElseGet(() -> abort(names[0] + " is not on PATH"));
  }
}
