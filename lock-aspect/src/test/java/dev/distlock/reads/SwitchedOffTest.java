package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.LockHandle;
import dev.distlock.LockOptions;
import jakarta.persistence.EntityManagerFactory;
import java.util.ArrayList;
import java.util.List;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.event.spi.EventType;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.dao.OptimisticLockingFailureException;

@Tag("matrix")
class SwitchedOffTest {

  @Test
  void propertyInstallsNoListenerUntilAHandleAsksForTheChecks() {
    assertThat(listenersOf(Shop.onH2())).isOne();
    try (Shop off = new Shop(Shop.newH2(), "distributed-lock.fresh-reads=false")) {
      String sku = off.newStock(10);
      off.inView(
          () -> {
            Stock stock = off.entities.find(Stock.class, sku);
            off.elsewhere("update stock set units = 7");
            off.stock.take(sku);
            assertThat(off.units(sku)).isEqualTo(9);
            assertThat(listenersOf(off)).isZero();

            off.elsewhere("update stock set units = 7");
            LockHandle lock =
                off.locks.acquire(List.of(sku), LockOptions.defaults().withFreshReads(true));
            assertThatThrownBy(() -> off.inTransaction(() -> stock.units--))
                .isInstanceOf(OptimisticLockingFailureException.class);
            lock.close();
          });
    }
  }

  private static long listenersOf(Shop shop) {
    var factory = shop.bean(EntityManagerFactory.class).unwrap(SessionFactoryImplementor.class);
    List<Object> listeners = new ArrayList<>();
    for (EventType<?> type : EventType.values()) {
      factory
          .getEventEngine()
          .getListenerRegistry()
          .getEventListenerGroup(type)
          .fireEventOnEachListener(listeners, (listener, all) -> all.add(listener));
    }
    return listeners.stream()
        .filter(each -> each.getClass().getName().startsWith("dev.distlock"))
        .count();
  }
}
