package dev.distlock.chaos;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/** Judges a history. It knows nothing of the faults, so it excuses nothing. */
final class Checker {

  enum Violation {
    OVERLAPPING_WRITERS,
    READER_BESIDE_WRITER,
    MORE_THAN_PERMITS,
    FENCE_OUT_OF_ORDER,
    LOST_UPDATE
  }

  /** How often one kind of violation occurred, and one case of it. */
  record Finding(int times, String example) {}

  private final Map<Violation, Finding> findings = new EnumMap<>(Violation.class);

  private Checker() {}

  static Map<Violation, Finding> check(List<Tenure> history, ToIntFunction<Resource> finalValue) {
    Checker checker = new Checker();
    history.stream()
        .collect(groupingBy(Tenure::key))
        .forEach(
            (key, tenures) -> {
              checker.checkLeases(tenures);
              checker.checkUpdates(key, tenures, finalValue.applyAsInt(key));
            });
    return checker.findings;
  }

  private void checkLeases(List<Tenure> tenures) {
    List<Tenure> valid =
        tenures.stream().filter(t -> t.until() != 0).sorted(comparingLong(Tenure::from)).toList();
    List<Tenure> holders = new ArrayList<>();
    long highest = Long.MIN_VALUE;
    long highestWriter = Long.MIN_VALUE;
    for (Tenure next : valid) {
      holders.removeIf(holder -> holder.until() < next.from());
      checkRoom(holders, next);
      holders.add(next);
      long toExceed = next.isShared() ? highestWriter : highest;
      if (next.token() <= toExceed || next.wrote() == Tenure.REFUSED_IN_LEASE) {
        found(Violation.FENCE_OUT_OF_ORDER, next + " after token " + toExceed);
      }
      highest = Math.max(highest, next.token());
      highestWriter = next.isShared() ? highestWriter : Math.max(highestWriter, next.token());
    }
  }

  private void checkRoom(List<Tenure> holders, Tenure next) {
    int permits = next.permits();
    for (Tenure holder : holders) {
      if (holder.isShared() != next.isShared()) {
        found(Violation.READER_BESIDE_WRITER, holder + " and " + next);
        return;
      }
      if (!holder.isShared()) {
        found(Violation.OVERLAPPING_WRITERS, holder + " and " + next);
        return;
      }
      permits = Math.min(permits, holder.permits());
    }
    if (next.isShared() && holders.size() >= permits) {
      found(Violation.MORE_THAN_PERMITS, holders + " and " + next);
    }
  }

  /** Gaps are allowed: a holder may be killed between its write and the record of it. */
  private void checkUpdates(Resource key, List<Tenure> tenures, int finalValue) {
    long[] values = tenures.stream().mapToLong(Tenure::wrote).filter(v -> v > 0).sorted().toArray();
    for (int i = 0; i < values.length; i++) {
      if (values[i] > finalValue || (i > 0 && values[i] == values[i - 1])) {
        found(Violation.LOST_UPDATE, "the write of " + values[i] + " to " + key);
      }
    }
  }

  private void found(Violation violation, String example) {
    findings.merge(
        violation,
        new Finding(1, example),
        (first, again) -> new Finding(first.times + 1, first.example));
  }
}
