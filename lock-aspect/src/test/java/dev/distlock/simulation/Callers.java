package dev.distlock.simulation;

import dev.distlock.internal.engine.Hold;
import dev.distlock.internal.engine.KeyRequest;
import dev.distlock.internal.store.LeaseSpec;
import dev.distlock.simulation.World.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Makes calls, as an application would, and shows each step to the rules. */
final class Callers {

  private final World world;
  private final Verdict verdict;
  private final List<Call> calls = new ArrayList<>();
  private final SafetyRules safety;
  private final ServiceRules service;

  Callers(World world, Verdict verdict) {
    this.world = world;
    this.verdict = verdict;
    safety = new SafetyRules(world, verdict);
    service = new ServiceRules(world, verdict, calls);
    world.time.auditWith(
        () -> {
          safety.audit();
          service.audit();
        });
  }

  /** Acquires, works for a while and releases. Returns what cancels the wait. */
  Runnable call(Node node, List<String> keys, LeaseSpec terms, long waitNanos, long workNanos) {
    Call call = new Call(calls.size(), node, keys, terms, waitNanos, world.time.now());
    calls.add(call);
    world.time.trace(call, "arrives");
    KeyRequest request = node.engine().request(keys, terms, waitNanos);
    CompletableFuture<List<Hold>> answer = request.answer();
    answer
        .handle(
            (holds, failure) -> {
              if (holds != null) {
                work(call, holds, workNanos);
              } else {
                world.time.trace(call, "ends with", failure);
                if (!answer.isCancelled()) {
                  service.refused(call, failure);
                }
                end(call);
              }
              return call;
            })
        .whenComplete((done, bug) -> verdict.require(bug == null, "nothing throws", call, bug));
    return () -> {
      if (!answer.isDone()) {
        request.withdraw();
      }
    };
  }

  private void work(Call call, List<Hold> holds, long nanos) {
    world.time.trace(call, "is served");
    call.state = Call.State.HOLDING;
    call.holds = holds;
    safety.served(call);
    service.served(call);
    NodeClock clock = call.node.clock();
    if (world.dice.percent(10)) {
      clock.at(clock.now() + nanos / 2, () -> holds.forEach(Hold::confirm));
    }
    clock.at(clock.now() + nanos, () -> release(call));
  }

  private void release(Call call) {
    world.time.trace(call, "releases");
    safety.finishing(call);
    end(call);
    for (Hold hold : call.holds) {
      boolean wasHeld = hold.isHeld();
      hold.release().thenRun(() -> service.released(call, hold, wasHeld));
    }
  }

  private void end(Call call) {
    call.state = Call.State.OVER;
    call.overAt = world.time.now();
  }

  void stopWaiting(Node node) {
    world.time.trace(node, "stops waiting");
    service.draining(node);
    node.engine().stopWaiting(Duration.ZERO);
  }

  void close(Node node) {
    world.time.trace(node, "closes");
    service.draining(node);
    node.engine().close();
    for (Call call : open()) {
      boolean ended =
          call.state == Call.State.HOLDING && call.holds.stream().noneMatch(Hold::isHeld);
      boolean givingKeysBack = call.state == Call.State.WAITING && call.keys.size() > 1;
      verdict.require(
          !call.node.equals(node) || ended || givingKeysBack, "closing ends every call", call);
    }
  }

  List<Call> open() {
    return calls.stream().filter(Call::isOpen).toList();
  }

  long served() {
    return calls.stream().filter(call -> !call.holds.isEmpty()).count();
  }
}
