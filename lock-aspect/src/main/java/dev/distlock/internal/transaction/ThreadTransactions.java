package dev.distlock.internal.transaction;

import dev.distlock.internal.call.CallStack;
import dev.distlock.internal.call.TransactionKeys;
import dev.distlock.internal.call.Transactions;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The blocking transactions of each thread, whoever began them. */
public final class ThreadTransactions {

  private final CallStack stack;

  /** One for each JTA manager bean. */
  private final List<JtaTransactions> jta = new CopyOnWriteArrayList<>();

  private final List<Supplier<List<Connection>>> unboundSources = new CopyOnWriteArrayList<>();

  /** Outermost first. Each takes itself out as it ends, which JTA may do on another thread. */
  @SuppressWarnings("ThreadLocalUsage") // one for each node
  private final ThreadLocal<List<OpenTransaction>> known =
      ThreadLocal.withInitial(CopyOnWriteArrayList::new);

  public ThreadTransactions(CallStack stack) {
    this.stack = stack;
  }

  /** Returns what undoes this. */
  Runnable alsoLookIn(JtaTransactions manager) {
    jta.add(manager);
    return () -> jta.remove(manager);
  }

  /**
   * Adds something that knows {@link #unboundConnections} of the present thread. Returns what
   * undoes this.
   */
  Runnable addUnboundConnections(Supplier<List<Connection>> source) {
    unboundSources.add(source);
    return () -> unboundSources.remove(source);
  }

  /** Follows a transaction that has just begun on this thread. */
  OpenTransaction begin(Object id, Supplier<@Nullable Object> boundResource) {
    List<OpenTransaction> all = known.get();
    var transaction = new OpenTransaction(id, boundResource, stack, all);
    all.add(transaction);
    return transaction;
  }

  /** Returns the outermost of this thread's transactions that passes the test. */
  Optional<OpenTransaction> find(Predicate<OpenTransaction> test) {
    return known.get().stream().filter(test).findFirst();
  }

  /** Returns the transaction that this thread began last, unless that is suspended. */
  public Optional<OpenTransaction> newest() {
    return known.get().stream()
        .reduce((older, newer) -> newer)
        .filter(OpenTransaction::isWithinReach);
  }

  /** Returns the transactions around a call that begins now. */
  public Transactions current() {
    boolean inJta = false;
    for (JtaTransactions manager : jta) {
      inJta |= manager.discover();
    }
    OpenTransaction innermost = SpringCallbacks.innermost(this, !inJta);
    List<OpenTransaction> all = known.get();
    if (all.isEmpty()) {
      return Transactions.NONE;
    }
    List<TransactionKeys> open = new ArrayList<>();
    List<TransactionKeys> suspended = new ArrayList<>();
    for (OpenTransaction each : all) {
      (each.equals(innermost) || each.isWithinReach() ? open : suspended).add(each.keys());
    }
    return new Transactions(open, suspended);
  }

  /** Returns the connections of open transactions that Spring has not bound to the thread. */
  public List<Connection> unboundConnections() {
    return unboundSources.isEmpty()
        ? List.of()
        : unboundSources.stream().flatMap(source -> source.get().stream()).toList();
  }
}
