package dev.distlock.reads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.distlock.reads.Model.Cart;
import dev.distlock.reads.Model.Customer;
import dev.distlock.reads.Model.Item;
import dev.distlock.reads.Model.Receipt;
import jakarta.persistence.EntityManager;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.Hibernate;
import org.junit.jupiter.api.Test;

class AssociationTest {

  private final Shop shop = Shop.onH2();
  private final EntityManager entities = shop.entities;
  private final Long id = newCart();

  private Long newCart() {
    var cart = new Cart();
    cart.customer = newCustomer("ann");
    cart.coupons.add("spring");
    cart.add();
    cart.add();
    return shop.save(cart).id;
  }

  private Customer newCustomer(String name) {
    var customer = new Customer();
    customer.name = name;
    return shop.save(customer);
  }

  @Test
  void whatIsLazyStaysLazyAndLoadsLater() {
    Customer bob = newCustomer("bob");
    withCart(
        cart -> {
          shop.lock(); // the first use of a query also tries it out
          elsewhere(other -> other.customer = bob);
          assertThat(shop.statementsOf(shop::lock)).isOne();
          assertThat(List.of(cart.customer, cart.items)).noneMatch(Hibernate::isInitialized);
          assertThat(cart.customer.name()).isEqualTo("bob");
          assertThat(cart.items).hasSize(2);
        });
  }

  @Test
  void whatWasLoadedIsFreshAndReadableAfterTheTransaction() {
    Customer bob = newCustomer("bob");
    List<Cart> kept = new ArrayList<>();
    withCart(
        cart -> {
          List.of(cart.customer, cart.items, cart.coupons).forEach(Hibernate::initialize);
          elsewhere(
              other -> {
                other.customer = bob;
                other.add();
                other.coupons.add("summer");
              });
          shop.lock();
          kept.add(cart);
        });
    assertThat(kept.get(0).customer.name()).isEqualTo("bob");
    assertThat(kept.get(0).items).hasSize(3);
    assertThat(kept.get(0).coupons).containsOnly("spring", "summer");
  }

  @Test
  void entityBehindAProxyIsRefreshed() {
    withCart(
        cart -> {
          cart.customer.name();
          elsewhere(other -> ((Customer) Hibernate.unproxy(other.customer)).name = "anna");
          shop.lock();
          assertThat(cart.customer.name()).isEqualTo("anna");
        });
  }

  @Test
  void callerIteratesACollectionThatOthersChange() {
    withCart(
        cart -> {
          for (Item item : cart.items) {
            elsewhere(Cart::add);
            shop.stock.locked("item:" + item.id, () -> item.quantity++);
          }
          cart.add().quantity = 5;
        });
    withCart(
        cart ->
            assertThat(cart.items)
                .map(item -> item.quantity)
                .containsExactlyInAnyOrder(1, 1, 0, 0, 5));
  }

  @Test
  void collectionThatNobodyChangedStaysTheCallersToChange() {
    withCart(
        cart -> {
          var coupons = cart.coupons;
          coupons.add("before");
          shop.lock();
          coupons.add("after");
        });
    withCart(cart -> assertThat(cart.coupons).containsOnly("spring", "before", "after"));
  }

  @Test
  void changeToACollectionThatWasReplacedFailsTheFlush() {
    assertThatThrownBy(
            () ->
                withCart(
                    cart -> {
                      var coupons = cart.coupons;
                      Hibernate.initialize(coupons);
                      elsewhere(other -> other.coupons.add("summer"));
                      shop.lock();
                      coupons.add("late");
                    }))
        .hasStackTraceContaining("reloaded Cart.coupons");
  }

  @Test
  void collectionChangedOnBothSidesIsRefused() {
    for (Consumer<Cart> change :
        List.<Consumer<Cart>>of(Cart::add, cart -> cart.coupons.remove("spring"))) {
      assertThatThrownBy(
              () ->
                  withCart(
                      cart -> {
                        Hibernate.initialize(cart.items);
                        change.accept(cart);
                        elsewhere(change);
                        shop.lock();
                      }))
          .hasMessageContaining("cannot refresh Cart.");
    }
  }

  @Test
  void callersOwnInsertsAreNoConflict() {
    withCart(
        cart -> {
          Hibernate.initialize(cart.items);
          entities.persist(cart.add());
          cart.add();
          cart.receipt = new Receipt();
          cart.receipt.cart = cart;
          entities.persist(cart.receipt);
          shop.lock();
        });
    withCart(cart -> assertThat(cart.items).hasSize(4));
  }

  @Test
  void callersPendingRemovalsAreNoConflict() {
    withCart(
        cart -> {
          entities.remove(cart.items.remove(0));
          entities.remove(Hibernate.unproxy(cart.customer));
          cart.customer = null;
          shop.lock();
        });
    withCart(cart -> assertThat(cart.items).hasSize(1));
  }

  @Test
  void timeThatTheDatabaseRoundedIsNoConflict() {
    withCart(
        cart -> {
          cart.touched = Instant.ofEpochSecond(1, 1);
          entities.flush();
          cart.touched = Instant.ofEpochSecond(2);
          shop.lock();
        });
    withCart(cart -> assertThat(cart.touched).isEqualTo(Instant.ofEpochSecond(2)));
  }

  @Test
  void pendingChangeToAChildSurvivesItsParentsRefresh() {
    withCart(
        cart -> {
          cart.items.get(0).quantity = 5;
          elsewhere(other -> other.total = 7);
          shop.lock();
          assertThat(cart.doubled).as("derived after the load").isEqualTo(14);
        });
    withCart(cart -> assertThat(cart.items).map(item -> item.quantity).containsOnly(5, 0));
  }

  @Test
  void deletedChildLeavesItsCollectionAndIsNotInsertedAgain() {
    withCart(
        cart -> {
          Hibernate.initialize(cart.items);
          elsewhere(other -> other.items.remove(0));
          shop.lock();
          assertThat(cart.items).hasSize(1);
        });
    withCart(cart -> assertThat(cart.items).hasSize(1));
  }

  @Test
  void deletedParentStillLoadsLazily() {
    withCart(
        cart -> {
          elsewhere(entities::remove);
          shop.lock();
          shop.lock();
          assertThat(entities.find(Cart.class, id)).isNull();
          assertThat(cart.items).isEmpty();
          assertThat(cart.customer.name()).isEqualTo("ann");
        });
    withCart(cart -> assertThat(cart).isNull());
  }

  private void withCart(Consumer<Cart> work) {
    shop.inTransaction(() -> work.accept(entities.find(Cart.class, id)));
  }

  private void elsewhere(Consumer<Cart> work) {
    shop.elsewhere(() -> work.accept(entities.find(Cart.class, id)));
  }
}
