package dev.distlock.internal.engine;

import dev.distlock.internal.store.GrantNotice;
import java.util.ArrayList;
import java.util.List;

/**
 * One key's claims on this node, oldest first. They belong to no waiter: a claim that wins serves
 * whoever is first by then, so a waiter that leaves does not cost the node its place.
 *
 * <p>However many readers wait, only a few claims stand in the store's line. When one of those
 * wins, the other readers that are waiting <em>follow</em> it in.
 */
final class ClaimList {
  private static final int MAX_PLACES = 8;

  /** More followers at once would fill the connection's batches, and delay every other key. */
  private static final int MAX_CLAIMS = 256;

  private final KeyQueue queue;
  private final List<Claim> claims = new ArrayList<>(0);
  private int following;
  private int yetToFollow;

  ClaimList(KeyQueue queue) {
    this.queue = queue;
  }

  /** Keeps one claim for each of the waiters at the front that could enter together. */
  void acquireFor(WaiterLine waiters) {
    yetToFollow = Math.min(yetToFollow, waiters.size());
    int wanted = waiters.countFront(Math.min(MAX_PLACES + following + yetToFollow, MAX_CLAIMS));
    boolean fit =
        wanted > 0 && !claims.isEmpty() && claims.get(0).owner.spec().equals(waiters.first().spec);
    keepAtMost(fit ? wanted : 0);
    while (claims.size() < wanted) {
      boolean follows = yetToFollow > 0 && waiters.first().spec.shared();
      Claim claim =
          new Claim(queue, queue.engine.newOwner(queue.key, waiters.first().spec), follows);
      yetToFollow = follows ? yetToFollow - 1 : 0;
      following += follows ? 1 : 0;
      claims.add(claim);
      claim.acquire();
    }
  }

  /**
   * Only a claim that stood in line lets readers follow it. If followers had followers, a steady
   * stream of readers would keep a waiting writer out for ever.
   */
  void won(Claim claim, WaiterLine waiters) {
    remove(claim);
    if (!claim.follows() && claim.owner.spec().shared()) {
      yetToFollow =
          Math.max(0, waiters.countFront(Integer.MAX_VALUE) - Math.max(claims.size(), MAX_PLACES));
    }
  }

  void foundBusy(Claim claim) {
    yetToFollow = 0;
    if (!claim.isInLine()) {
      abandon(claim);
    }
  }

  void keepAtMost(int count) {
    while (claims.size() > count) {
      abandon(claims.get(claims.size() - 1));
    }
  }

  private void abandon(Claim claim) {
    remove(claim);
    claim.abandon();
  }

  private void remove(Claim claim) {
    claims.remove(claim);
    following -= claim.follows() ? 1 : 0;
  }

  void deliver(GrantNotice notice) {
    List.copyOf(claims).forEach(claim -> claim.granted(notice));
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
