package dev.distlock.interleavings;

import static dev.distlock.interleavings.checker.Race.require;

import dev.distlock.LockLostException;
import dev.distlock.interleavings.checker.Interleavings;
import dev.distlock.internal.Waits;
import dev.distlock.internal.call.Commit;
import dev.distlock.internal.call.Commit.Outcome;
import dev.distlock.internal.call.LockedCall;
import dev.distlock.internal.call.TransactionKeys;
import dev.distlock.internal.call.Verdict;
import dev.distlock.internal.engine.Hold;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.reactivestreams.Subscription;
import reactor.core.Disposable;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;

/** Races between the threads that meet in one call. {@link Interleavings} says how they run. */
@Tag("interleavings")
public class CallInterleavingsTest {

  @Test
  void lossAroundACommitEitherRollsBackAndFailsOrCommitsAndSucceeds() {
    Interleavings.check(LossAgainstCommit.class);
  }

  public static class LossAgainstCommit extends CallRace {
    private final Jobs jobs = lockedJobs();
    private volatile boolean takenAway;
    private boolean committed;
    private boolean failed;

    @OnItsOwnThread
    public void call() {
      try {
        jobs.run(this::commitAfterTheBody);
      } catch (LockLostException lost) {
        failed = true;
      }
      require(!Thread.interrupted(), "no interrupt outlives the call");
    }

    /** Does what the method's own transaction does. */
    private void commitAfterTheBody() {
      stack.ofInnermostMethod().bodyEnded(null);
      boolean lostBeforehand = takenAway;
      Commit commit = new Commit(stack.guardingCommits(), new TransactionKeys(), false);
      try {
        Waits.valueOf(commit.begin());
        boolean interruptedBeforehand = Thread.interrupted();
        commit.refuseIfLost();
        require(!lostBeforehand && !interruptedBeforehand, "nothing commits under a lost lock");
        committed = true;
        require(!Thread.interrupted(), "a commit is not interrupted");
      } finally {
        commit.ended(committed ? Outcome.COMMITTED : Outcome.ROLLED_BACK);
      }
    }

    @OnItsOwnThread
    public void takeAway() {
      takenAway = store.revoke("a");
    }

    @Override
    public void check() {
      require(committed != failed, "the caller is told of a failure unless its work is stored");
      require(committed || takenAway, "only a loss rolls back");
      requireAllFree("a");
    }
  }

  @Test
  void callThatIsReleasedAsItStartsFreesItsKeyAndReportsNoLoss() {
    Interleavings.check(StartAgainstRelease.class);
  }

  public static class StartAgainstRelease extends CallRace {
    private final LockedCall call = failFastCall();

    public StartAgainstRelease() {
      require(call.acquire().isDone(), "the key is free at first");
    }

    @OnItsOwnThread
    public void release() {
      call.releaseAndWait(null);
      require(!isTakenInStore("a"), "done means that the key is free");
    }

    @OnItsOwnThread
    public void start() {
      call.start();
    }

    @Override
    public void check() {
      require(!call.isRunning(), "a released call does not run");
      require(call.verdict(null) instanceof Verdict.Success, "a release is not taken for a loss");
      requireAllFree("a");
    }
  }

  @Test
  void callThatIsReleasedTwiceAtOnceIsDoneForNeitherUntilItsKeyIsFree() {
    Interleavings.check(TwoReleases.class);
  }

  public static class TwoReleases extends CallRace {
    private final LockedCall call = failFastCall();

    public TwoReleases() {
      call.enter(null);
    }

    @OnItsOwnThread
    public void release() {
      call.releaseAndWait(null);
      require(!isTakenInStore("a"), "done means that the key is free");
    }

    @OnItsOwnThread
    public void releaseToo() {
      release();
    }

    @Override
    public void check() {
      require(call.verdict(null) instanceof Verdict.Success, "a release is not taken for a loss");
      requireAllFree("a");
    }
  }

  @Test
  void publisherThatIsCancelledAsItsKeyArrivesDoesNotRefuseItsCallersNextCall() {
    Interleavings.check(HandOverAgainstCancelOfAPublisher.class);
  }

  public static class HandOverAgainstCancelOfAPublisher extends CallRace {
    private final Hold first = take("a");
    private final Disposable subscription =
        lockedJobs().publish(Flux.defer(this::body)).subscribe();
    private final LockedCall retry = failFastCall();
    private CompletableFuture<?> retried;
    private boolean handedOver;
    private boolean ranWithoutTheKey;

    private Flux<String> body() {
      ranWithoutTheKey = !isHeldByALaterCaller("a");
      return Flux.never();
    }

    @OnItsOwnThread
    public void cancelAndRetry() {
      subscription.dispose();
      retried = retry.acquire();
    }

    @OnItsOwnThread
    public void release() {
      // Any release that goes to the store has a future of its own.
      handedOver = first.release() == Hold.DONE;
    }

    @Override
    public void check() {
      require(!ranWithoutTheKey, "the body runs only under its key");
      require(retried.isDone(), "the next call is answered");
      require(
          !handedOver || !retried.isCompletedExceptionally(),
          "a caller is not refused by its own cancelled call");
      retry.release(null);
      requireAllFree("a");
    }
  }

  @Test
  void cancelledPublisherKeepsItsKeyWhileItsCodeIsOnAThread() {
    Interleavings.check(WorkAgainstCancel.class);
  }

  /** Each request runs code of the body, as a scheduler's task would. */
  public static class WorkAgainstCancel extends CallRace {
    private volatile boolean cancelled;
    private boolean ranWithoutTheKey;

    private final BaseSubscriber<String> subscriber =
        new BaseSubscriber<>() {
          @Override
          protected void hookOnSubscribe(Subscription subscription) {}
        };

    public WorkAgainstCancel() {
      Flux<String> body =
          Flux.<String>never().doOnRequest(items -> work()).doOnCancel(() -> cancelled = true);
      lockedJobs().publish(body).subscribe(subscriber);
    }

    private void work() {
      if (!cancelled && !isTakenInStore("a")) {
        ranWithoutTheKey = true;
      }
    }

    @OnItsOwnThread
    public void request() {
      subscriber.request(1);
    }

    @OnItsOwnThread
    public void requestAndCancel() {
      subscriber.request(1);
      subscriber.cancel();
    }

    @Override
    public void check() {
      require(cancelled, "the cancel reaches the body");
      require(!ranWithoutTheKey, "work that began before the cancel ends under its key");
      requireAllFree("a");
    }
  }
}
