package dev.distlock.contract;

import dev.distlock.support.Fleet;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;

/**
 * Two nodes exclude each other and hand a key over. That is enough for a deployment that differs
 * only in how it is reached. Others add {@link WholeContract}.
 *
 * <p>A subclass keeps its servers in {@code @AutoClose} fields, which are closed after the nodes.
 */
@Timeout(60)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class SmokeContract implements ExclusionContract, WaitingContract {

  private Fleet fleet;

  /** Returns both nodes' settings. Called once, before a subclass's {@code @BeforeAll} methods. */
  protected abstract Map<String, String> properties();

  /** Returns more classes to register in each node. */
  protected Class<?>[] extraBeans() {
    return new Class<?>[0];
  }

  @BeforeAll
  protected final void startFleet() {
    fleet = new Fleet(2, properties(), extraBeans());
  }

  @AfterAll
  protected final void closeFleet() {
    if (fleet != null) {
      fleet.close();
    }
  }

  @Override
  public final Fleet fleet() {
    return fleet;
  }
}
