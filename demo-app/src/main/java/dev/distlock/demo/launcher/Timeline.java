package dev.distlock.demo.launcher;

import dev.distlock.demo.seller.SaleEvent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Who waited and who was in the checkout, in milliseconds since the rush began. */
final class Timeline {

  enum Result {
    PENDING,
    SOLD,
    SOLD_OUT,
    FAILED,
    /** The seller died before it answered. */
    CUT_OFF;

    boolean isServed() {
      return this == SOLD || this == SOLD_OUT;
    }
  }

  /** One request. The launcher times its asking and its answer; the seller, the checkout. */
  record Visit(
      String buyer,
      String seller,
      int lane,
      long asked,
      @Nullable Long entered,
      @Nullable Long left,
      @Nullable Long answered,
      Result result) {

    private Visit with(SaleEvent.Kind kind, long at) {
      return switch (kind) {
        case ENTERED -> new Visit(buyer, seller, lane, asked, at, left, answered, result);
        case LEFT -> new Visit(buyer, seller, lane, asked, entered, at, answered, result);
        case STALLED -> this;
      };
    }

    private Visit with(Result outcome, long at) {
      return new Visit(buyer, seller, lane, asked, entered, left, at, outcome);
    }

    private boolean wasInsideAt(long moment) {
      return entered != null && left != null && entered <= moment && moment < left;
    }
  }

  private final long origin = System.currentTimeMillis();
  private final Map<String, Visit> visits = new LinkedHashMap<>();

  long now() {
    return System.currentTimeMillis() - origin;
  }

  synchronized void asked(String buyer, String seller, int lane) {
    visits.put(buyer, new Visit(buyer, seller, lane, now(), null, null, null, Result.PENDING));
  }

  void saw(SaleEvent event) {
    update(event.buyer(), visit -> visit.with(event.kind(), event.at() - origin));
  }

  void answered(String buyer, Result result) {
    update(buyer, visit -> visit.with(result, now()));
  }

  private synchronized void update(String buyer, UnaryOperator<Visit> change) {
    visits.computeIfPresent(buyer, (name, visit) -> change.apply(visit));
  }

  synchronized List<Visit> visits() {
    return List.copyOf(visits.values());
  }

  int mostAtOnce() {
    List<Visit> all = visits();
    long most = 0;
    for (Visit visit : all) {
      Long moment = visit.entered();
      if (moment != null) {
        most = Math.max(most, all.stream().filter(other -> other.wasInsideAt(moment)).count());
      }
    }
    return (int) most;
  }
}
