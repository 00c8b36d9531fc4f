package dev.distlock.transactions;

import dev.distlock.async.LockedApp;
import org.junit.jupiter.api.extension.RegisterExtension;

class JdbcTransactionTest extends TransactionContract {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jdbc.class);

  JdbcTransactionTest() {
    super(APP);
  }
}
