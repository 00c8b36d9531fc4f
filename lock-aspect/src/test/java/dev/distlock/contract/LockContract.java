package dev.distlock.contract;

/** What every store, topology and driver must do, as seen through the public API of two nodes. */
public abstract class LockContract extends SmokeContract implements WholeContract {}
