package dev.distlock.demo.shop;

import org.springframework.util.Assert;

/** A request to move money between two accounts. */
public record Transfer(String from, String to, long amount) {

  public Transfer {
    Names.check("from", from);
    Names.check("to", to);
    Assert.isTrue(!from.equals(to), "from and to must be different accounts");
    Assert.isTrue(amount > 0, "amount must be 1 or more");
  }
}
