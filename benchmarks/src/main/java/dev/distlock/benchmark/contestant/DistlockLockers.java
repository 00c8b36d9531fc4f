package dev.distlock.benchmark.contestant;

import dev.distlock.DistributedLocks;
import dev.distlock.LockHandle;
import org.springframework.context.annotation.Import;

/** This library, through its annotation. */
@Import({Application.class, Orders.class})
class DistlockLockers implements Lockers {
  private final Orders orders;
  private final DistributedLocks locks;

  DistlockLockers(Orders orders, DistributedLocks locks) {
    this.orders = orders;
    this.locks = locks;
  }

  @Override
  public Locker locker(Style style) {
    return switch (style) {
      case PLAIN -> orders::plain;
      case WAITING, WRITE -> orders::waiting;
      case BRIEF_WAIT -> orders::waitingBriefly;
      case PROGRAMMATIC -> this::programmatic;
      case TRANSACTIONAL -> orders::transactional;
      case FUTURE -> (id, body) -> orders.future(id, body).join();
      case MONO -> (id, body) -> orders.mono(id, body).block();
      case MANY_KEYS -> (id, body) -> orders.many(Work.manyKeys(id), body);
      case READ -> orders::read;
      case SEMAPHORE -> orders::limited;
    };
  }

  private void programmatic(int id, Runnable body) {
    try (LockHandle unused = locks.tryAcquire("order:" + id).orElseThrow()) {
      body.run();
    }
  }
}
