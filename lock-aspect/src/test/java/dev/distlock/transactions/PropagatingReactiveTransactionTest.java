package dev.distlock.transactions;

import dev.distlock.async.ContextPropagation;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(ContextPropagation.class)
class PropagatingReactiveTransactionTest extends ReactiveTransactionTest {}
