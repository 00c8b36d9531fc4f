package dev.distlock.demo.launcher;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Reads from Linux's /proc where some processes listen. */
final class Sockets {

  private static final String LISTEN = "0A";

  private Sockets() {}

  /** One entry for each socket: 127.0.0.1, or any other address as the kernel writes it. */
  static List<String> listeningAddresses(List<ProcessHandle> processes) throws IOException {
    Set<String> open = new HashSet<>();
    for (ProcessHandle process : processes) {
      try (Stream<Path> files = Files.list(Path.of("/proc/" + process.pid() + "/fd"))) {
        for (Path file : files.toList()) {
          open.add(target(file));
        }
      }
    }
    List<String> addresses = new ArrayList<>();
    for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
      for (String row : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
        String[] columns = row.strip().split("\\s+", -1);
        if (columns[3].equals(LISTEN) && open.contains("socket:[" + columns[9] + "]")) {
          addresses.add(columns[1].replaceFirst("^(0{16}FFFF0000)?0100007F:.*", "127.0.0.1"));
        }
      }
    }
    return addresses;
  }

  private static String target(Path descriptor) throws IOException {
    try {
      return Files.readSymbolicLink(descriptor).toString();
    } catch (NoSuchFileException closed) {
      return "";
    }
  }
}
