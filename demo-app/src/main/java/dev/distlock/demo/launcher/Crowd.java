package dev.distlock.demo.launcher;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The buyers of a rush who have no answer yet. */
final class Crowd {

  /** So that a rush ends even if Redis never answers. */
  private static final int MOST_ATTEMPTS = 5;

  record Buyer(int number, int attempt) {}

  private final Deque<Buyer> outside = new ArrayDeque<>();
  private int inside;

  Crowd(int size) {
    IntStream.rangeClosed(1, size).forEach(number -> outside.add(new Buyer(number, 1)));
  }

  /** Waits while a buyer who is inside may still come back. Returns null once all have left. */
  synchronized @Nullable Buyer next() throws InterruptedException {
    while (outside.isEmpty() && inside > 0) {
      wait();
    }
    Buyer buyer = outside.poll();
    if (buyer != null) {
      inside++;
    }
    return buyer;
  }

  /** Follows each {@link #next}. A buyer who was not served goes back outside. */
  synchronized void cameOut(Buyer buyer, boolean served) {
    inside--;
    if (!served && buyer.attempt() < MOST_ATTEMPTS) {
      outside.add(new Buyer(buyer.number(), buyer.attempt() + 1));
    }
    notifyAll();
  }

  /** Follows {@link #next} if the buyer was sent nowhere, which is no attempt. */
  synchronized void turnedBack(Buyer buyer) {
    inside--;
    outside.push(buyer);
    notifyAll();
  }
}
