package dev.distlock.simulation;

import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.KeyStatus;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.internal.store.Owner;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;

/** What {@code locks.lua} does with one key. {@link ModelKeyTest} holds the two together. */
final class ModelKey {

  static final long PLACE_MILLIS = 2_000;
  static final long BAR_MILLIS = 30_000;

  /** An owner value. */
  record Id(int node, long id) {}

  /** A hold; or, when resting, what remains of its minimum time. */
  private record Seat(Id id, boolean resting) {}

  private record Tenure(LeaseSpec terms, long expiry) {}

  private record Place(Owner owner, int ask, long expiry) {}

  private final LongSupplier millis;
  private final BiConsumer<Integer, GrantNotice> publish;
  private final Map<Seat, Tenure> seats = new LinkedHashMap<>();
  private final Map<Id, Place> line = new LinkedHashMap<>();
  private final Map<Id, Long> barred = new HashMap<>();

  /** Fence n went to element n - 1. */
  private final List<Fenced> fences = new ArrayList<>();

  record Fenced(Id id, long atMillis) {}

  ModelKey(LongSupplier millis, BiConsumer<Integer, GrantNotice> publish) {
    this.millis = millis;
    this.publish = publish;
  }

  OptionalLong ask(int node, Owner owner, Ask ask) {
    long now = expire();
    Id id = new Id(node, owner.id());
    if (barred.containsKey(id)) {
      return OptionalLong.empty();
    }
    serveLine(now);
    LeaseSpec terms = owner.spec();
    Tenure own = seats.get(new Seat(id, false));
    if (own != null
        || ((line.isEmpty() || (ask.kind() == Ask.Kind.FOLLOW && !seats.isEmpty()))
            && hasRoom(terms))) {
      long expiry = now + terms.initialMillis();
      boolean neverShorter = own != null && !terms.shared();
      return OptionalLong.of(seat(id, terms, neverShorter ? Math.max(expiry, own.expiry) : expiry));
    }
    if (ask.kind() == Ask.Kind.WAIT) {
      line.put(id, new Place(owner, ask.number(), now + PLACE_MILLIS));
    }
    return OptionalLong.empty();
  }

  boolean renew(int node, Owner owner, long forMillis) {
    Tenure renewed = new Tenure(owner.spec(), expire() + forMillis);
    return seats.replace(new Seat(new Id(node, owner.id()), false), renewed) != null;
  }

  boolean release(int node, Owner owner, long keepMillis, boolean bar) {
    long now = expire();
    Id id = new Id(node, owner.id());
    boolean held = seats.remove(new Seat(id, false)) != null;
    if (held && keepMillis > 0) {
      seats.put(new Seat(id, true), new Tenure(owner.spec(), now + keepMillis));
    }
    line.remove(id);
    if (bar) {
      barred.put(id, now + BAR_MILLIS);
    }
    serveLine(now);
    return held;
  }

  boolean evict() {
    long now = expire();
    boolean taken = !seats.isEmpty();
    seats.clear();
    serveLine(now);
    return taken;
  }

  /** Names owners by their id alone. */
  Optional<KeyStatus> inspect() {
    long now = expire();
    List<String> owners =
        seats.keySet().stream().filter(s -> !s.resting).map(s -> Long.toString(s.id.id)).toList();
    return seats.values().stream()
        .reduce((one, other) -> one.expiry > other.expiry ? one : other)
        .map(last -> new KeyStatus(last.terms.shared(), owners, last.expiry - now, line.size()));
  }

  private long expire() {
    long now = millis.getAsLong();
    seats.values().removeIf(tenure -> tenure.expiry < now);
    line.values().removeIf(place -> place.expiry < now);
    barred.values().removeIf(expiry -> expiry < now);
    return now;
  }

  private boolean hasRoom(LeaseSpec newcomer) {
    return seats.values().stream()
        .map(Tenure::terms)
        .allMatch(
            holder ->
                holder.shared()
                    && newcomer.shared()
                    && seats.size() < Math.min(holder.permits(), newcomer.permits()));
  }

  private void serveLine(long now) {
    while (!line.isEmpty()) {
      Id id = line.keySet().iterator().next();
      Place place = line.get(id);
      Owner owner = place.owner;
      if (!hasRoom(owner.spec())) {
        return;
      }
      line.remove(id);
      if (place.expiry > now) {
        long expiry = Math.min(place.expiry, now + owner.spec().initialMillis());
        long fence = seat(id, owner.spec(), expiry);
        publish.accept(
            id.node, new GrantNotice(owner.key(), id.id, place.ask, fence, PLACE_MILLIS));
      }
    }
  }

  private long seat(Id id, LeaseSpec terms, long expiry) {
    seats.put(new Seat(id, false), new Tenure(terms, expiry));
    fences.add(new Fenced(id, millis.getAsLong()));
    return fences.size();
  }

  // For the referee.

  Fenced fenced(long fence) {
    return fences.get((int) fence - 1);
  }

  boolean isHeldBy(Id id) {
    Tenure tenure = seats.get(new Seat(id, false));
    return tenure != null && tenure.expiry >= millis.getAsLong();
  }

  boolean isTakenOrAwaited() {
    expire();
    return !seats.isEmpty() || !line.isEmpty();
  }

  boolean hasHoldOrPlaceOf(int node) {
    expire();
    return seats.keySet().stream().anyMatch(seat -> !seat.resting && seat.id.node == node)
        || line.keySet().stream().anyMatch(id -> id.node == node);
  }

  boolean isEmpty() {
    return !isTakenOrAwaited() && barred.isEmpty();
  }
}
