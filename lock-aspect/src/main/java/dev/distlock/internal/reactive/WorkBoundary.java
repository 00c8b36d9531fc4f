package dev.distlock.internal.reactive;

import dev.distlock.DistributedLockException;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Stands between a locked publisher and its subscriber. What a request sets off is the publisher's
 * work. What a signal sets off is the subscriber's, and must not keep the lock.
 */
final class WorkBoundary implements CoreSubscriber<Object>, Subscription {

  private final CoreSubscriber<? super Object> subscriber;
  private final PublisherWork work;
  private Subscription source = Operators.emptySubscription();
  private volatile boolean cancelled;

  WorkBoundary(CoreSubscriber<? super Object> subscriber, PublisherWork work) {
    this.subscriber = subscriber;
    this.work = work;
  }

  @Override
  public Context currentContext() {
    return subscriber.currentContext();
  }

  @Override
  public void onSubscribe(Subscription source) {
    this.source = source;
    subscriber.onSubscribe(this);
  }

  @Override
  public void request(long items) {
    work.run(() -> source.request(items));
  }

  @Override
  public void cancel() {
    cancelled = true;
    source.cancel();
  }

  @Override
  public void onNext(Object item) {
    work.runOutside(() -> subscriber.onNext(item));
  }

  /** A refusal that a cancel has overtaken is no news, but Reactor would log it as an error. */
  @Override
  public void onError(Throwable failure) {
    if (!cancelled || !(failure instanceof DistributedLockException)) {
      work.runOutside(() -> subscriber.onError(failure));
    }
  }

  @Override
  public void onComplete() {
    work.runOutside(subscriber::onComplete);
  }
}
