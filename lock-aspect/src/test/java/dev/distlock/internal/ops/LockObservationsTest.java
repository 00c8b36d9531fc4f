package dev.distlock.internal.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.distlock.DistributedLock;
import dev.distlock.DistributedLocks;
import dev.distlock.LockBusyException;
import dev.distlock.LockHandle;
import dev.distlock.LockLostException;
import dev.distlock.LockUnavailableException;
import dev.distlock.internal.call.LockObserver;
import dev.distlock.support.LockNode;
import dev.distlock.testkit.RedisServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.autoconfigure.metrics.MetricsAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.metrics.export.simple.SimpleMetricsExportAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.observation.ObservationAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

class LockObservationsTest {

  private static final String KEY = "secret-customer";
  private static final String WAIT = "distributed.lock.wait";
  private static final String HOLD = "distributed.lock.hold";

  private static RedisServer redis;
  private static LockNode node;
  private static Jobs jobs;
  private static Recorder recorder;
  private static ObservationRegistry registry;
  private static MeterRegistry meters;

  @ImportAutoConfiguration({
    MetricsAutoConfiguration.class,
    SimpleMetricsExportAutoConfiguration.class,
    ObservationAutoConfiguration.class
  })
  static class Micrometer {}

  static class Jobs {
    @DistributedLock(key = "#key")
    <T> T run(String key, Callable<T> body) throws Exception {
      return body.call();
    }

    @DistributedLock(key = "#key", waitTime = "30s")
    <T> Mono<T> subscribe(String key, Mono<T> body) {
      return body;
    }
  }

  /** Locks while it is created, so an observer that wanted the registry early would be a cycle. */
  static class Recorder implements ObservationHandler<Observation.Context> {
    final List<Observation.Context> stopped = new CopyOnWriteArrayList<>();
    volatile String failsAt = "";

    Recorder(Jobs jobs) throws Exception {
      jobs.run("start-up", () -> "");
    }

    private void reach(String step) {
      if (step.equals(failsAt)) {
        throw new NoClassDefFoundError(step);
      }
    }

    @Override
    public boolean supportsContext(Observation.Context context) {
      reach("supports");
      return true;
    }

    @Override
    public void onStart(Observation.Context context) {
      reach("start");
    }

    @Override
    public void onScopeOpened(Observation.Context context) {
      reach("open");
    }

    @Override
    public void onScopeClosed(Observation.Context context) {
      reach("close");
    }

    @Override
    public void onError(Observation.Context context) {
      reach("error");
    }

    @Override
    public void onStop(Observation.Context context) {
      reach("stop");
      stopped.add(context);
    }
  }

  @BeforeAll
  static void start() {
    redis = RedisServer.start();
    node = Operated.start(redis.springProperties(), Jobs.class, Recorder.class, Micrometer.class);
    jobs = node.bean(Jobs.class);
    recorder = node.bean(Recorder.class);
    registry = node.bean(ObservationRegistry.class);
    meters = node.bean(MeterRegistry.class);
  }

  @AfterAll
  static void stop() {
    node.close();
    redis.close();
  }

  @BeforeEach
  void forget() {
    recorder.failsAt = "";
    recorder.stopped.clear();
  }

  private static List<String> outcomes() {
    return recorder.stopped.stream()
        .map(done -> done.getName() + " " + done.getLowCardinalityKeyValue("outcome").getValue())
        .toList();
  }

  @Test
  void waitAndHoldAreTimedByMethodAndOutcome() throws Exception {
    jobs.run(KEY, () -> "");

    assertThat(outcomes()).containsExactly(WAIT + " acquired", HOLD + " completed");
    String method = Jobs.class.getName() + ".run";
    assertThat(meters.get(HOLD).tags("method", method, "outcome", "completed").timer().count())
        .isPositive();
  }

  @Test
  void bodyRunsUnderTheHoldAndTheHoldUnderTheCaller() throws Exception {
    Observation request = Observation.start("request", registry);
    Observation inBody =
        request.scopedChecked(() -> jobs.run(KEY, registry::getCurrentObservation));

    assertThat(inBody.getContext().getName()).isEqualTo(HOLD);
    assertThat(recorder.stopped)
        .extracting(Observation.Context::getParentObservation)
        .containsExactly(request, request);
    assertThat(registry.getCurrentObservation()).isNull();
  }

  @Test
  void publisherThatWaitedFindsTheHoldInItsContext() {
    Observation request = Observation.start("request", registry);
    Mono<Observation> body =
        Mono.deferContextual(context -> Mono.just(context.get(LockObserver.CONTEXT_KEY)));
    CompletableFuture<Observation> inBody;
    try (LockHandle rival = node.locks().acquire(KEY, Duration.ZERO)) {
      inBody =
          jobs.subscribe(rival.key(), body)
              .contextWrite(context -> context.put(LockObserver.CONTEXT_KEY, request))
              .toFuture();
    }

    assertThat(inBody.join().getContext().getName()).isEqualTo(HOLD);
    assertThat(inBody.join().getContext().getParentObservation()).isSameAs(request);
  }

  @Test
  void gaugesCountHoldersAndWaitersUntilTheyLeave() {
    Disposable holder = jobs.subscribe(KEY, Mono.never()).subscribe();
    await().until(() -> outcomes().contains(WAIT + " acquired"));
    Disposable waiter = jobs.subscribe(KEY, Mono.never()).subscribe();
    assertThat(List.of(gauge("holders"), gauge("waiters"))).containsExactly(1.0, 1.0);

    waiter.dispose();
    await().until(() -> outcomes().contains(WAIT + " cancelled"));
    holder.dispose();
    await().until(() -> outcomes().contains(HOLD + " completed"));
    assertThat(List.of(gauge("holders"), gauge("waiters"))).containsExactly(0.0, 0.0);
  }

  private static double gauge(String name) {
    return meters.get("distributed.lock." + name).gauge().value();
  }

  @Test
  void lossIsAnOutcomeAndIsCounted() {
    double before = meters.get("distributed.lock.losses").functionCounter().count();
    assertThatThrownBy(() -> jobs.run(KEY, () -> redis.commands().del("lock:" + KEY)))
        .isInstanceOf(LockLostException.class);

    assertThat(outcomes()).contains(HOLD + " lost");
    assertThat(meters.get("distributed.lock.losses").functionCounter().count())
        .isEqualTo(before + 1);
  }

  @Test
  void keyAppearsNowhereEvenWhenTheBodyFailsWithAnExceptionThatNamesIt() {
    DistributedLocks locks = node.locks();
    Callable<?> body =
        () -> CompletableFuture.supplyAsync(() -> locks.acquire(KEY, Duration.ZERO)).join();
    assertThatThrownBy(() -> jobs.run(KEY, body))
        .hasCauseInstanceOf(LockBusyException.class)
        .hasMessageContaining(KEY);

    assertThat(outcomes()).containsExactly(WAIT + " acquired", WAIT + " busy", HOLD + " failed");
    assertThat(recorder.stopped.get(2).getError()).hasNoCause().hasMessageContaining("LockBusy");
    assertThat(recorder.stopped.toString()).doesNotContain(KEY);
  }

  @ParameterizedTest
  @ValueSource(strings = {"supports", "start", "open", "close", "error", "stop"})
  void failingHandlerChangesNoResultAndLeavesNoScope(String step) throws Exception {
    recorder.failsAt = step;
    Exception own = new Exception("the body's own");
    Callable<?> failing =
        () -> {
          throw own;
        };

    assertThat(jobs.run(KEY, () -> "done")).isEqualTo("done");
    assertThat(jobs.subscribe(KEY, Mono.just("done")).block()).isEqualTo("done");
    assertThatThrownBy(() -> jobs.run(KEY, failing)).isSameAs(own);
    assertThat(registry.getCurrentObservation()).isNull();
    assertThat(redis.commands().exists("lock:" + KEY)).isZero();
  }

  @Test
  void outageIsAnOutcomeAndAnError() {
    redis.commands().configSet("maxmemory", "1");
    try {
      assertThatThrownBy(() -> jobs.run(KEY, () -> ""))
          .isInstanceOf(LockUnavailableException.class);
    } finally {
      redis.commands().configSet("maxmemory", "0");
    }

    assertThat(outcomes()).containsExactly(WAIT + " unavailable");
    assertThat(recorder.stopped.get(0).getError()).hasMessageNotContaining(KEY);
  }

  @Test
  void observationsSwitchedOffLeaveTheBodyUnderTheCaller() throws Exception {
    Map<String, String> off = new HashMap<>(LockNode.LOCAL);
    off.put("management.observations.enable.distributed.lock", "false");
    try (LockNode quiet = Operated.start(off, Jobs.class, Micrometer.class)) {
      ObservationRegistry own = quiet.bean(ObservationRegistry.class);
      Observation request = Observation.start("request", own);

      assertThat(
              request.scopedChecked(
                  () -> quiet.bean(Jobs.class).run(KEY, own::getCurrentObservation)))
          .isSameAs(request);
      assertThat(quiet.bean(MeterRegistry.class).find(HOLD).timers()).isEmpty();
    }
  }
}
