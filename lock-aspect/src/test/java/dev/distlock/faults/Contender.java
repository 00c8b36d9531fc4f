package dev.distlock.faults;

import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.support.LockNode;
import java.util.Map;

/** A JVM that waits for the key, holds it until its input has a line, and tells how that ended. */
final class Contender {

  private Contender() {}

  public static void main(String[] args) throws Exception {
    try (LockNode node = LockNode.start(Map.of());
        LockHandle lock = node.locks().acquire(Fixture.KEY, Fixture.PATIENTLY)) {
      System.out.println("token " + lock.fencingToken());
      System.in.read();
      System.out.println("held " + lock.isHeld());
    } catch (LockLostException e) {
      System.out.println("lost");
    }
  }
}
