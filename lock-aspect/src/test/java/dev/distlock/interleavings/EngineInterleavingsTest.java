package dev.distlock.interleavings;

import static dev.distlock.interleavings.checker.Race.require;

import dev.distlock.interleavings.checker.Interleavings;
import dev.distlock.internal.Futures;
import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.KeyRequest;
import dev.distlock.internal.engine.Loss;
import dev.distlock.internal.engine.Refusal;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Races between the threads that meet in the engine. {@link Interleavings} says how they run. */
@Tag("interleavings")
public class EngineInterleavingsTest {

  @Test
  void waiterThatWithdrawsDuringAHandOverKeepsNothing() {
    Interleavings.check(HandOverAgainstCancel.class);
  }

  public static class HandOverAgainstCancel extends EngineRace {
    private final Hold hold = take("a");
    private final KeyRequest waiter = request(PATIENTLY, "a");

    @OnItsOwnThread
    public void release() {
      hold.release();
    }

    @OnItsOwnThread
    public void withdraw() {
      require(waiter.withdraw().isDone(), "a withdrawal ends when the store has answered");
      require(!isHeldByALaterCaller("a"), "a request that has been withdrawn holds nothing");
    }

    @Override
    public void check() {
      requireAllFree("a");
    }
  }

  @Test
  void keySetThatIsWithdrawnAsItsKeyArrivesKeepsNothing() {
    Interleavings.check(HandOverAgainstCancelOfAKeySet.class);
  }

  /** The hand-over of the first key starts the step that takes the second. */
  public static class HandOverAgainstCancelOfAKeySet extends EngineRace {
    private final Hold hold = take("a");
    private final KeyRequest waiter = request(PATIENTLY, "a", "b");
    private CompletableFuture<Boolean> keptAKey;

    @OnItsOwnThread
    public void release() {
      hold.release();
    }

    @OnItsOwnThread
    public void withdraw() {
      keptAKey =
          waiter
              .withdraw()
              .thenApply(done -> isHeldByALaterCaller("a") || isHeldByALaterCaller("b"));
    }

    @Override
    public void check() {
      require(keptAKey.isDone(), "a withdrawal ends when the store has answered");
      require(!Futures.valueOf(keptAKey), "a request that has been withdrawn holds nothing");
      requireAllFree("a", "b");
    }
  }

  @Test
  void waiterWhoseTimeEndsDuringAHandOverIsEitherServedOrToldBusy() {
    Interleavings.check(HandOverAgainstTimeout.class);
  }

  public static class HandOverAgainstTimeout extends EngineRace {
    /** Shorter than a turn, so that the lease is still handed over. */
    private static final Duration WAIT = Duration.ofMillis(5);

    private final Hold hold = take("a");
    private final KeyRequest hasty = request(WAIT, "a");
    private final KeyRequest patient = request(PATIENTLY, "a");

    @OnItsOwnThread
    public void release() {
      hold.release();
    }

    @OnItsOwnThread
    public void timeOut() {
      clock.advance(WAIT);
    }

    @Override
    public void check() {
      if (isServed(hasty)) {
        require(!patient.answer().isDone(), "one holder at a time");
        holdOf(hasty).release();
      } else {
        require(isRefused(hasty, Refusal.Kind.BUSY), "a wait for a held key ends as busy");
      }
      require(isServed(patient), "the key reaches the next waiter");
      holdOf(patient).release();
      requireAllFree("a");
    }
  }

  @Test
  void keyThatIsTakenAwayDuringAReleaseIsReportedLostOnce() {
    Interleavings.check(ReleaseAgainstLoss.class);
  }

  public static class ReleaseAgainstLoss extends EngineRace {
    private final Hold first = take("a");
    private final KeyRequest next = request(PATIENTLY, "a");

    @OnItsOwnThread
    public void release() {
      first.release();
    }

    @OnItsOwnThread
    public void takeAway() {
      store.revoke("a");
    }

    @Override
    public void check() {
      letClaimsAskAgain();
      Hold second = holdOf(next);
      require(
          (first.loss() == Loss.TAKEN_AWAY) != (second.loss() == Loss.TAKEN_AWAY),
          "whichever hold had the lease is told, and only that one");
      require(engine.losses() == 1, "a loss is counted once");
      require(second.isHeld() == isTakenInStore("a"), "a hold stands only while its key does");
      require(second.fencingToken() > first.fencingToken(), "tokens rise");
      second.release();
      requireAllFree("a");
    }
  }

  @Test
  void callerThatArrivesDuringTheCloseIsAnsweredAndHoldsNothing() {
    Interleavings.check(CloseAgainstAcquire.class);
  }

  public static class CloseAgainstAcquire extends EngineRace {
    private KeyRequest single;
    private KeyRequest keySet;

    /** The key set wins "b", gives it back, and waits for "a". */
    @OnItsOwnThread
    public void acquire() {
      single = request(PATIENTLY, "a");
      keySet = request(PATIENTLY, "a", "b");
    }

    @OnItsOwnThread
    public void close() {
      engine.close();
    }

    @Override
    public void check() {
      require(
          isServed(single)
              ? holdOf(single).loss() == Loss.SHUTDOWN
              : isRefused(single, Refusal.Kind.SHUTTING_DOWN),
          "a caller is refused, or loses its lock");
      require(isRefused(keySet, Refusal.Kind.SHUTTING_DOWN), "nobody is left waiting");
      require(engine.activity().isEmpty(), "a closed engine has no queues");
    }
  }

  @Test
  void callersThatNameTheirKeysInOppositeOrdersAreBothServedInTurn() {
    Interleavings.check(OppositeKeySets.class);
  }

  public static class OppositeKeySets extends EngineRace {
    private final AtomicInteger inside = new AtomicInteger();
    private CompletableFuture<Boolean> forwards;
    private CompletableFuture<Boolean> backwards;

    @OnItsOwnThread
    public void backwards() {
      backwards = request(PATIENTLY, "b", "a").answer().thenApply(this::workAlone);
    }

    @OnItsOwnThread
    public void forwards() {
      forwards = request(PATIENTLY, "a", "b").answer().thenApply(this::workAlone);
    }

    private boolean workAlone(List<Hold> holds) {
      boolean alone = inside.incrementAndGet() == 1;
      boolean held = holds.get(0).isHeld() && holds.get(1).isHeld();
      inside.decrementAndGet();
      holds.forEach(Hold::release);
      return alone && held;
    }

    @Override
    public void check() {
      letClaimsAskAgain();
      require(forwards.isDone() && backwards.isDone(), "neither waits for the other for ever");
      require(Futures.valueOf(forwards) && Futures.valueOf(backwards), "one holder at a time");
      requireAllFree("a", "b");
    }
  }

  @Test
  void holdThatIsEndedTwiceAtOnceIsDoneForNeitherUntilItsKeyIsFree() {
    Interleavings.check(ReleaseAgainstAbandon.class);
  }

  public static class ReleaseAgainstAbandon extends EngineRace {
    private final Hold hold = take("a");

    @OnItsOwnThread
    public void abandon() {
      requireFreeIfDone(hold.abandon());
    }

    @OnItsOwnThread
    public void release() {
      requireFreeIfDone(hold.release());
    }

    private void requireFreeIfDone(CompletableFuture<?> ended) {
      require(!ended.isDone() || !isTakenInStore("a"), "done means that the key is free");
    }

    @Override
    public void check() {
      require(hold.loss() == null, "a second release is not taken for a loss");
      requireAllFree("a");
    }
  }
}
