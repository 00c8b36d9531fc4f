package dev.distlock.demo.seller;

import java.util.Optional;

/** A line from a seller to the launcher. They share a machine, and so the clock of {@code at}. */
public record SaleEvent(Kind kind, long at, String buyer) {

  private static final String MARK = "@sale ";

  /** What happened to the buyer. */
  public enum Kind {
    /** The checkout began. */
    ENTERED,
    /** The checkout stopped, as a {@link Stall} told it to. */
    STALLED,
    /** The checkout's transaction ended. */
    LEFT
  }

  /** Returns nothing for a line of the seller's log. */
  public static Optional<SaleEvent> parse(String line) {
    if (!line.startsWith(MARK)) {
      return Optional.empty();
    }
    String[] words = line.substring(MARK.length()).split(" ", 3);
    return Optional.of(new SaleEvent(Kind.valueOf(words[0]), Long.parseLong(words[1]), words[2]));
  }

  static void print(Kind kind, String buyer) {
    System.out.println(MARK + kind + " " + System.currentTimeMillis() + " " + buyer);
  }
}
