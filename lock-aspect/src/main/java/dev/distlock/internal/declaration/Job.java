package dev.distlock.internal.declaration;

import dev.distlock.internal.Text;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.function.SingletonSupplier;

/**
 * A {@code oncePerPeriod} method. It has a {@link Schedule} for each bean, because Spring reads the
 * annotations' placeholders as it makes a bean. So a refresh changes the schedule of a bean that it
 * replaces, and of no other.
 */
final class Job implements Scheduling {

  private static final Log LOG = LogFactory.getLog(Job.class);

  /** A frequent job may be meant to pause for a long one, and must not fill the log meanwhile. */
  private static final Duration BETWEEN_WARNINGS = Duration.ofMinutes(10);

  /** Gives the period of each of one bean's ticks. */
  private interface Ticks {
    @Nullable Period next();
  }

  /** The reference is weak, so that a bean that has been replaced can go. */
  private static final class Bean extends WeakReference<Object> {
    private final Ticks ticks;

    Bean(Object instance, Ticks ticks) {
      super(instance);
      this.ticks = ticks;
    }
  }

  private final String name;
  private final Set<Scheduled> annotations;
  private final ConfigurableListableBeanFactory beanFactory;
  private final LongSupplier nanoTime;
  private final List<Bean> beans = new CopyOnWriteArrayList<>();
  private final AtomicBoolean saidUnscheduled = new AtomicBoolean();

  /** Holds a value of {@link #nanoTime}. */
  private final AtomicLong quietUntil;

  /**
   * For beans that another context has made, such as a child that applies this one's advice. That
   * context may schedule them, and without periods every node would run the job.
   */
  private final Ticks ofOtherBeans;

  Job(
      String name,
      Set<Scheduled> annotations,
      ConfigurableListableBeanFactory beanFactory,
      LongSupplier nanoTime) {
    this.name = name;
    this.annotations = annotations;
    this.beanFactory = beanFactory;
    this.nanoTime = nanoTime;
    quietUntil = new AtomicLong(nanoTime.getAsLong());
    ofOtherBeans = scheduleFromNow(this::readTriggers);
  }

  void beanScheduled(Object bean) {
    List<Trigger> triggers = readTriggers();
    remember(bean, scheduleFromNow(() -> triggers));
  }

  void beanLeftUnscheduled(Object bean) {
    remember(bean, this::noPeriod);
  }

  /** The newest goes first, since Spring Cloud's refresh initialises some beans again in place. */
  private void remember(Object bean, Ticks ticks) {
    Object instance = behindProxies(bean);
    Bean added = new Bean(instance, ticks);
    beans.add(0, added);
    beans.removeIf(old -> old.refersTo(null) || (old.refersTo(instance) && !old.equals(added)));
  }

  @Override
  public boolean isScheduled() {
    return true;
  }

  @Override
  public @Nullable Period tick(Object target) {
    Object instance = behindProxies(target);
    for (Bean bean : beans) {
      if (bean.refersTo(instance)) {
        return bean.ticks.next();
      }
    }
    return ofOtherBeans.next();
  }

  void keptOutByAnotherJob(String key) {
    long now = nanoTime.getAsLong();
    long until = quietUntil.get();
    if (now - until >= 0 && quietUntil.compareAndSet(until, now + BETWEEN_WARNINGS.toNanos())) {
      LOG.warn(
          name
              + " skips a run on this node, because another oncePerPeriod job had lock "
              + Text.quote(key)
              + ", and its wait has ended. If it must not miss a run, give it a longer waitTime or"
              + " a key of its own. Further skips are not reported for "
              + BETWEEN_WARNINGS.toMinutes()
              + " minutes");
    }
  }

  private List<Trigger> readTriggers() {
    var values = new EmbeddedValueResolver(beanFactory);
    return annotations.stream().map(each -> Trigger.of(each, values)).toList();
  }

  private Ticks scheduleFromNow(Supplier<List<Trigger>> triggers) {
    long start = nanoTime.getAsLong();
    Supplier<Duration> uptime = () -> Duration.ofNanos(nanoTime.getAsLong() - start);
    var schedule = SingletonSupplier.of(() -> new Schedule(triggers.get(), beanFactory, uptime));
    return () -> schedule.obtain().tick();
  }

  private @Nullable Period noPeriod() {
    if (!saidUnscheduled.getAndSet(true)) {
      LOG.info(
          "Scheduling is off, so oncePerPeriod does not apply to "
              + name
              + ". Every call runs, under the lock. Add @EnableScheduling to run it on schedule");
    }
    return null;
  }

  private static Object behindProxies(Object bean) {
    Object target = AopProxyUtils.getSingletonTarget(bean);
    return target == null ? bean : behindProxies(target);
  }
}
