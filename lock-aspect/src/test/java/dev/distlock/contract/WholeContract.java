package dev.distlock.contract;

/** The topics that {@link SmokeContract} leaves out. */
public interface WholeContract
    extends LeaseContract,
        FencingContract,
        ReentryContract,
        MinimumHoldContract,
        SeveralKeysContract,
        KeyTextContract,
        SharedContract,
        SharedWaitingContract {}
