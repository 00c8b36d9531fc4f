package dev.distlock.reads;

class MariaDbDriverTest extends SnapshotContract {
  MariaDbDriverTest() {
    super("mariadb");
  }
}
