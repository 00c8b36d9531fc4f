package dev.distlock.reads;

class H2StaleWriteTest extends StaleWriteContract {
  @Override
  Shop shop() {
    return Shop.onH2();
  }
}
