package com.example;

import org.springframework.beans.factory.BeanCreationException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.StringUtils;

/** Starts two nodes on one Redis, and runs every check that this build includes. */
@SpringBootApplication
public class Application {

  public static void main(String[] args) throws Exception {
    try (ConfigurableApplicationContext node = start(args);
        ConfigurableApplicationContext other = start(args, "admin")) {
      System.out.printf("Boot %s, Java %s%n", SpringBootVersion.getVersion(), Runtime.version());
      for (Checks checks : node.getBeansOfType(Checks.class).values()) {
        checks.run(node, other);
      }
    }
    Checks.check(
        "a call through this stops start-up, and is named with its line",
        failureWithoutAllowedSelfCalls(args).contains("SelfCalling.shipAll(SelfCalling.java:12)"));
  }

  private static String failureWithoutAllowedSelfCalls(String[] args) {
    String[] strict = StringUtils.addStringToArray(args, "--distributed-lock.allow-self-calls=");
    try {
      start(strict).close();
      return "";
    } catch (BeanCreationException refused) {
      return refused.getMessage();
    }
  }

  private static ConfigurableApplicationContext start(String[] args, String... profiles) {
    SpringApplication application = new SpringApplication(Application.class);
    application.setAdditionalProfiles(profiles);
    return application.run(args);
  }
}
