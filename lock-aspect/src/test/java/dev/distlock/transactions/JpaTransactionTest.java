package dev.distlock.transactions;

import dev.distlock.async.LockedApp;
import org.junit.jupiter.api.extension.RegisterExtension;

class JpaTransactionTest extends TransactionContract {

  @RegisterExtension static final LockedApp APP = new LockedApp(Jpa.class);

  JpaTransactionTest() {
    super(APP);
  }
}
