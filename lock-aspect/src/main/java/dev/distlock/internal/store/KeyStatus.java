package dev.distlock.internal.store;

import java.util.List;

/**
 * A taken key, as the store sees it.
 *
 * @param owners the first 100 holders' owner values: {@code pid@host:node:counter} if this library
 *     wrote them. Empty during what remains of a minimum hold
 * @param millisLeft the key's time to live; negative if it has none
 * @param lineLength the places in the key's line
 */
public record KeyStatus(boolean shared, List<String> owners, long millisLeft, int lineLength) {}
