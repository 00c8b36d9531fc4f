package dev.distlock.internal.transaction;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.TransactionHolds;
import dev.distlock.internal.call.Transactions;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The blocking transactions of each thread, whoever began them. */
public final class ThreadTransactions {

  /** A way to run transactions besides Spring's own. */
  interface Mechanism {
    /** Makes its transaction on this thread known, if need be. Returns whether it did or had. */
    default boolean discover() {
      return false;
    }

    /** Returns the connections of that transaction, where Spring has not bound them. */
    default List<Connection> connections() {
      return List.of();
    }
  }

  private final CallStack stack;
  private final List<Mechanism> mechanisms = new CopyOnWriteArrayList<>();

  @SuppressWarnings("ThreadLocalUsage") // one for each application context
  private final ThreadLocal<List<OpenTransaction>> known = ThreadLocal.withInitial(ArrayList::new);

  public ThreadTransactions(CallStack stack) {
    this.stack = stack;
  }

  void add(Mechanism mechanism) {
    mechanisms.add(mechanism);
  }

  /** Returns this thread's transactions, outermost first. */
  List<OpenTransaction> all() {
    List<OpenTransaction> all = known.get();
    all.removeIf(OpenTransaction::hasEnded);
    return all;
  }

  OpenTransaction begin(Object id, Supplier<@Nullable Object> boundResource) {
    var transaction = new OpenTransaction(id, boundResource, stack);
    all().add(transaction);
    return transaction;
  }

  /** Leaves nothing on a pooled thread, which might never come here again. */
  void end(OpenTransaction transaction, Outcome outcome) {
    known.get().remove(transaction);
    transaction.end(outcome);
  }

  /** Returns the transactions around a call that begins now. */
  public Transactions current() {
    boolean discovered = false;
    for (Mechanism mechanism : mechanisms) {
      discovered |= mechanism.discover();
    }
    OpenTransaction innermost = SpringCallbacks.innermost(this, !discovered);
    List<OpenTransaction> all = all();
    if (all.isEmpty()) {
      return Transactions.NONE;
    }
    List<TransactionHolds> open = new ArrayList<>();
    List<TransactionHolds> suspended = new ArrayList<>();
    for (OpenTransaction each : all) {
      (each.equals(innermost) || each.isWithinReach() ? open : suspended).add(each.keys);
    }
    return new Transactions(open, suspended);
  }

  /** Returns the connections of open transactions that Spring has not bound to the thread. */
  public List<Connection> unboundConnections() {
    return mechanisms.isEmpty()
        ? List.of()
        : mechanisms.stream().flatMap(each -> each.connections().stream()).toList();
  }
}
