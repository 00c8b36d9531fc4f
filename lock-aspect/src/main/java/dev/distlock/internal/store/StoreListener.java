package dev.distlock.internal.store;

/** What a store tells the engine unasked. No method blocks. */
public interface StoreListener {
  void granted(GrantNotice notice);

  /** The owner's hold is gone. When this returns, nobody on this node believes in it. */
  default void revoked(Owner owner) {}

  /** The store gives out locks again, so asks that it refused need not wait for their retry. */
  default void available() {}
}
