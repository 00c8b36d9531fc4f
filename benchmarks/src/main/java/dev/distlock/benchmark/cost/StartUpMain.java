package dev.distlock.benchmark.cost;

import dev.distlock.benchmark.contestant.Application;
import java.util.ArrayList;
import java.util.List;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.support.GenericBeanDefinition;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.support.GenericApplicationContext;

/** One start for {@link StartUp}. Its argument says whether the library is switched on. */
public final class StartUpMain {
  static final String REPLY = "STARTED ";

  private StartUpMain() {}

  public static void main(String[] args) throws InterruptedException {
    boolean library = Boolean.parseBoolean(args[0]);
    System.setProperty("spring.autoconfigure.exclude", String.join(",", exclusions(library)));
    SpringApplication application = new SpringApplication(Application.class);
    application.addInitializers(
        (ApplicationContextInitializer<GenericApplicationContext>) StartUpMain::registerBeans);

    StackSampler sampler = StackSampler.watch(Thread.currentThread());
    ApplicationContext context = application.run();
    String millis = sampler.finish();

    if (AopUtils.isAopProxy(context.getBean(GeneratedBeans.className(0))) == library) {
      System.out.println(REPLY + millis);
    } else {
      System.out.println("A locked bean must be a proxy exactly when the library is on");
    }
    System.exit(0);
  }

  /** Without a database there is no transaction advisor, so all matching is for the lock's sake. */
  private static List<String> exclusions(boolean library) {
    List<String> excluded = new ArrayList<>(List.of(DataSourceAutoConfiguration.class.getName()));
    for (String name : ImportCandidates.load(AutoConfiguration.class, null)) {
      if (!library && name.startsWith("dev.distlock.")) {
        excluded.add(name);
      }
    }
    return excluded;
  }

  private static void registerBeans(GenericApplicationContext context) {
    for (int bean = 0; bean < GeneratedBeans.COUNT; bean++) {
      GenericBeanDefinition definition = new GenericBeanDefinition();
      definition.setBeanClassName(GeneratedBeans.className(bean));
      context.registerBeanDefinition(GeneratedBeans.className(bean), definition);
    }
  }
}
