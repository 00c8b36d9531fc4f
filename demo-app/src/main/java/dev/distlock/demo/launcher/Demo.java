package dev.distlock.demo.launcher;

import java.util.HashMap;
import java.util.Map;

/** Everything that runs. The page has its port, and answers once it is opened. */
record Demo(Redis redis, Database database, Fleet fleet, Rushes rushes, Page page) {

  static Demo start(Options options, Cleanup cleanup) {
    Redis redis = Redis.open(options.redis(), cleanup);
    Database database = Database.open(options.database(), cleanup);

    Map<String, String> settings = new HashMap<>(redis.settings());
    settings.putAll(database.settings());
    var fleet = new Fleet(options.sellers(), settings, cleanup);
    var rushes = new Rushes(fleet, database, redis);
    var page = new Page(options.port(), new Controls(fleet, rushes, database, redis), cleanup);
    fleet.start();
    return new Demo(redis, database, fleet, rushes, page);
  }
}
