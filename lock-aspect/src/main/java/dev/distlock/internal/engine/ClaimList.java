package dev.distlock.internal.engine;

import dev.distlock.internal.store.Ask;
import dev.distlock.internal.store.GrantNotice;
import dev.distlock.internal.store.LeaseSpec;
import java.util.ArrayList;
import java.util.List;

/**
 * One key's claims on this node, oldest first. They all ask for what the first waiter wants, and a
 * claim that wins serves whoever is first by then. For use inside an event.
 *
 * <p>However many readers wait, only a few claims stand in the store's line. When one of those
 * wins, the other readers that are waiting <em>follow</em> it in, past the line.
 */
final class ClaimList {

  /** The most places that this node takes in the store's line for one key. */
  private static final int MAX_PLACES = 8;

  /** More followers at once would fill the connection's batches, and delay every other key. */
  private static final int MAX_CLAIMS = 256;

  private final KeyQueue queue;
  private final KeyMutex mutex;
  private final NodeParts node;
  private final WaiterList waiters;
  private final List<Claim> claims = new ArrayList<>(0);

  /** How many of the claims are followers. */
  private int followers;

  /** How many more followers may be started on the strength of the latest win. */
  private int followersToStart;

  ClaimList(KeyQueue queue, KeyMutex mutex, NodeParts node, WaiterList waiters) {
    this.queue = queue;
    this.mutex = mutex;
    this.node = node;
    this.waiters = waiters;
  }

  /** Keeps one claim for each of the waiters at the front that could enter together. */
  void askForFrontWaiters() {
    followersToStart = Math.min(followersToStart, waiters.size());
    if (waiters.isEmpty()) {
      abandonAll();
      return;
    }
    Waiter first = waiters.first();
    int wanted =
        waiters.countFront(Math.min(MAX_PLACES + followers + followersToStart, MAX_CLAIMS));
    boolean claimsFit = !claims.isEmpty() && first.wants(claims.get(0).spec());
    abandonAllBut(claimsFit ? wanted : 0);
    while (claims.size() < wanted) {
      startClaim(first.key(), first.spec());
    }
  }

  private void startClaim(String key, LeaseSpec spec) {
    Ask.Kind kind;
    if (followersToStart > 0 && spec.shared()) {
      kind = Ask.Kind.FOLLOW;
      followersToStart--;
      followers++;
    } else {
      kind = Ask.Kind.TRY;
      followersToStart = 0;
    }
    Claim claim = new Claim(queue, mutex, node, waiters, node.newOwner(key, spec), kind);
    claims.add(claim);
    claim.ask();
  }

  /**
   * Lets the readers that are waiting now follow a shared claim in, unless that claim is a follower
   * itself. Otherwise a steady stream of readers would keep a waiting writer out for ever.
   */
  void won(Claim claim) {
    remove(claim);
    if (!claim.isFollower() && claim.spec().shared()) {
      int readers = waiters.countFront(Integer.MAX_VALUE);
      followersToStart = Math.max(0, readers - Math.max(claims.size(), MAX_PLACES));
    }
  }

  /** A claim that took no place in the store's line has nothing to wait for. */
  void foundBusy(Claim claim) {
    followersToStart = 0;
    if (!claim.isInLine()) {
      abandon(claim);
    }
  }

  void abandonAll() {
    abandonAllBut(0);
  }

  /** Keeps the oldest, which have the best places. */
  private void abandonAllBut(int count) {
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
    if (claim.isFollower()) {
      followers--;
    }
  }

  void granted(GrantNotice notice) {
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
  long countUnansweredBefore(Claim claim) {
    return claims.subList(0, claims.indexOf(claim)).stream().filter(Claim::awaitsAnswer).count();
  }

  /** Returns whether this node has a place in the store's line. */
  boolean isInLine() {
    return !claims.isEmpty() && claims.get(0).isInLine();
  }
}
