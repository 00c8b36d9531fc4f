package dev.distlock.manual;

import static dev.distlock.support.Background.PATIENCE;
import static dev.distlock.support.Background.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLocks;
import dev.distlock.async.LockedApp;
import dev.distlock.internal.lifecycle.LockRuntime;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.ChildJvm;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.Lifecycle;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;

@Timeout(90)
class LeaderTest {

  @RegisterExtension static final LockedApp APP = new LockedApp();

  /** A node whose work says when it starts and stops. */
  static class Candidate {
    final List<String> events = new CopyOnWriteArrayList<>();

    void report(String event) {
      events.add(event);
    }

    @Bean
    SmartLifecycle leader(DistributedLocks locks) {
      return new LeaderSamples.Leader(
          locks,
          new Lifecycle() {
            @Override
            public void start() {
              report("start");
            }

            @Override
            public void stop() {
              report("stop");
            }

            @Override
            public boolean isRunning() {
              return events.size() % 2 == 1;
            }
          });
    }
  }

  static class CandidateProcess extends Candidate {
    @Override
    void report(String event) {
      System.out.println("leader " + event);
    }

    public static void main(String[] args) {
      LockNode.start(Map.of(), CandidateProcess.class).context().registerShutdownHook();
    }
  }

  private static void awaitEvents(LockNode node, String... events) {
    eventually().until(() -> node.bean(Candidate.class).events.equals(List.of(events)));
  }

  private static void awaitInLine(LockNode node) {
    var store = node.bean(LockRuntime.class).store();
    eventually().until(() -> store.inspect("leader").join().orElseThrow().lineLength() == 1);
  }

  @Test
  void leaderStepsDownOnLossStandsAgainAndTakesOverWhenTheOtherCloses() {
    try (LockNode first = APP.startNode(Map.of(), Candidate.class)) {
      awaitEvents(first, "start");
      try (LockNode second = APP.startNode(Map.of(), Candidate.class)) {
        awaitInLine(second);
        assertThat(second.bean(Candidate.class).events).isEmpty();

        APP.delete("leader");

        awaitEvents(second, "start");
        awaitEvents(first, "start", "stop");
        awaitInLine(first);
      }
      awaitEvents(first, "start", "stop", "start");
    }
    assertThat(APP.isLocked("leader")).isFalse();
  }

  @Test
  @Tag("matrix")
  void leaderHandsOverOnSigterm() {
    try (ChildJvm leader =
        ChildJvm.of(CandidateProcess.class).properties(APP.redis().springProperties()).start()) {
      leader.awaitLine("leader start", PATIENCE.multipliedBy(3));
      try (LockNode next = APP.startNode(Map.of(), Candidate.class)) {
        awaitInLine(next);

        ProcessHandle.of(leader.pid()).orElseThrow().destroy();

        awaitEvents(next, "start");
        leader.awaitLine("leader stop", PATIENCE);
        leader.awaitExit(PATIENCE);
      }
    }
  }
}
