package dev.distlock.internal.engine;

import dev.distlock.internal.store.TurnNotice;
import java.util.ArrayList;
import java.util.List;

/**
 * One key's claims on this node, oldest first. They belong to no waiter: a claim that wins serves
 * whoever is first by then, so a waiter that leaves does not cost the node its place.
 */
final class ClaimList {
  /** Bounds what one node's waiting readers cost the store. The rest follow as these enter. */
  private static final int MAX_CLAIMS = 256;

  private final KeyQueue queue;
  private final List<Claim> claims = new ArrayList<>(0);

  ClaimList(KeyQueue queue) {
    this.queue = queue;
  }

  /** Keeps one claim for each of the waiters at the front that could enter together. */
  void acquireFor(WaiterLine waiters) {
    int wanted = waiters.countFront(MAX_CLAIMS);
    boolean fit =
        wanted > 0 && !claims.isEmpty() && claims.get(0).owner.spec().equals(waiters.first().spec);
    keepAtMost(fit ? wanted : 0);
    while (claims.size() < wanted) {
      Claim claim = new Claim(queue, queue.engine.newOwner(queue.key, waiters.first().spec));
      claims.add(claim);
      claim.acquire();
    }
  }

  void keepAtMost(int count) {
    while (claims.size() > count) {
      abandon(claims.get(claims.size() - 1));
    }
  }

  void abandon(Claim claim) {
    remove(claim);
    claim.abandon();
  }

  void remove(Claim claim) {
    claims.remove(claim);
  }

  void deliver(TurnNotice notice) {
    claims.stream()
        .filter(claim -> claim.owner.id() == notice.ownerId())
        .findFirst()
        .ifPresent(claim -> claim.turnCame(notice));
  }

  void retryNow() {
    claims.forEach(Claim::retryNow);
  }

  void askSoon() {
    if (!claims.isEmpty()) {
      claims.get(0).askSoon();
    }
  }

  /** Counts the older claims that await an answer. Each may have won. */
  long countUndecidedBefore(Claim claim) {
    return claims.stream().takeWhile(c -> !c.equals(claim)).filter(Claim::isAsking).count();
  }

  /** Returns whether this node has a place in the store's line. */
  boolean isInLine() {
    return !claims.isEmpty() && claims.get(0).isInLine();
  }
}
