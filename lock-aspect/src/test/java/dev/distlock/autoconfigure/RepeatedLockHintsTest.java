package dev.distlock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.distlock.DistributedLock;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.beans.factory.support.RootBeanDefinition;

class RepeatedLockHintsTest {

  static class Twice {
    @DistributedLock(key = "'a'")
    @DistributedLock(key = "'b'")
    void run() {}
  }

  @Test
  void beanWithOnlyRepeatedAnnotationsGetsHints() {
    DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
    beans.registerBeanDefinition("twice", new RootBeanDefinition(Twice.class));

    assertThat(new LockedBeanHints().processAheadOfTime(RegisteredBean.of(beans, "twice")))
        .isNotNull();
  }
}
