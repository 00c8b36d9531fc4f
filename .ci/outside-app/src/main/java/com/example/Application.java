package com.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;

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
  }

  private static ConfigurableApplicationContext start(String[] args, String... profiles) {
    SpringApplication application = new SpringApplication(Application.class);
    application.setAdditionalProfiles(profiles);
    return application.run(args);
  }
}
