package dev.distlock.internal.startup.selfcall;

/** How Spring proxies a bean, which decides what {@code this} is in a final method. */
public enum ProxyKind {
  /** The proxy extends the bean's class. It cannot forward a final method, so runs that itself. */
  SUBCLASS,

  /** The proxy implements the bean's interfaces, and forwards every call. */
  INTERFACES
}
