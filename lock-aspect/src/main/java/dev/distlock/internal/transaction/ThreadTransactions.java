package dev.distlock.internal.transaction;

import dev.distlock.internal.call.CallStack;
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

  /** One for each JTA manager bean. */
  final List<JtaTransactions> jta = new CopyOnWriteArrayList<>();

  /** Gives what {@link #unboundConnections} returns. */
  volatile Supplier<List<Connection>> unbound = List::of;

  /** Set if a manager bean may pass its work to another, and do more after that one's commit. */
  volatile boolean mayDelegate;

  final CallStack stack;

  @SuppressWarnings("ThreadLocalUsage") // one for each application context
  private final ThreadLocal<List<OpenTransaction>> known =
      ThreadLocal.withInitial(CopyOnWriteArrayList::new);

  public ThreadTransactions(CallStack stack) {
    this.stack = stack;
  }

  /** Returns this thread's transactions, outermost first. Each takes itself out as it ends. */
  List<OpenTransaction> all() {
    return known.get();
  }

  OpenTransaction begin(Object id, Supplier<@Nullable Object> boundResource) {
    var transaction = new OpenTransaction(this, id, boundResource);
    all().add(transaction);
    return transaction;
  }

  /** Returns the transactions around a call that begins now. */
  public Transactions current() {
    boolean discovered = false;
    for (JtaTransactions manager : jta) {
      discovered |= manager.discover();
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
    return unbound.get();
  }
}
