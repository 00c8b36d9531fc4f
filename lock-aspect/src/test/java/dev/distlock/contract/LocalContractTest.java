package dev.distlock.contract;

import dev.distlock.support.LockNode;
import java.util.Map;

class LocalContractTest extends LockContract {

  @Override
  protected Map<String, String> properties() {
    return LockNode.LOCAL;
  }
}
