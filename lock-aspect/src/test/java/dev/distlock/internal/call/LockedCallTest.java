package dev.distlock.internal.call;

import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.LockOptions;
import dev.distlock.internal.engine.Holder;
import dev.distlock.support.LockNode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Races between the steps of one call, each held open at the point where it would go wrong. */
class LockedCallTest {

  @AutoClose private final LockNode node = LockNode.start(LockNode.LOCAL);

  private final CallFactory calls = node.bean(CallFactory.class);

  private LockedCall newCall() {
    RequestFactory requests = calls.requests();
    LockRequest request = requests.of(requests.named(List.of("key")), LockOptions.defaults());
    return calls.create(Holder.ofMethod("Orders.ship"), List.of(request));
  }

  private boolean isTaken() {
    return node.locks().inspect("key").isPresent();
  }

  @Test
  void secondReleaseDuringTheFirstIsNotToldThatTheKeyIsFree() {
    LockedCall call = newCall();
    call.enter(null);
    List<CompletableFuture<?>> second = new ArrayList<>();
    // This runs inside the first release, just before that frees the key.
    call.held("key")
        .unused()
        .thenRun(() -> second.add(call.release(null).thenApply(done -> isTaken())));

    call.releaseAndWait(null);

    eventually().until(second.get(0)::isDone);
    assertThat(second.get(0).join()).as("taken when told it was free").isEqualTo(false);
  }

  @Test
  void everyReleaseWaitsForAPinAndNoLaterPinIsGiven() {
    LockedCall call = newCall();
    call.enter(null);
    Runnable unpin = call.pin().orElseThrow();

    List<CompletableFuture<?>> releases = List.of(call.release(null), call.release(null));

    assertThat(call.pin()).isEmpty();
    assertThat(releases).noneMatch(CompletableFuture::isDone);
    assertThat(isTaken()).isTrue();
    unpin.run();
    releases.forEach(CompletableFuture::join);
    assertThat(isTaken()).isFalse();
  }

  @Test
  void callThatIsReleasedAsItsKeyArrivesDoesNotStartAndFinishesOnlyWithTheKeyFree() {
    LockedCall call = newCall();
    call.acquire().join();
    CompletableFuture<Boolean> takenAtTheFinish = call.finished().thenApply(done -> isTaken());

    call.releaseAndWait(null);

    assertThat(call.start()).isFalse();
    assertThat(takenAtTheFinish.join()).isFalse();
  }
}
