package com.example;

import dev.distlock.DistributedLock;
import java.util.List;
import org.springframework.stereotype.Service;

/** The application starts only because its properties allow this call. */
@Service
public class SelfCalling {

  public void shipAll(List<Long> ids) {
    ids.forEach(this::ship);
  }

  @DistributedLock(key = "'order:' + #id")
  public void ship(long id) {}
}
