package dev.distlock.internal.startup.selfcall;

import dev.distlock.DistributedLock;

/** The base of the beans that call themselves. It is public, or each would get bridge methods. */
public class Shipping {

  record Order(long id, Order parent) {}

  @DistributedLock(key = "'order:' + #id")
  public void ship(long id) {}

  @DistributedLock(key = "'books'")
  public void book(Long id) {}
}
