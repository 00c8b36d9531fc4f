package dev.distlock.demo.seller;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.springframework.core.env.StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.distlock.demo.shop.ShopApplication;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Map;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;

/**
 * The shop as the launcher runs it. The first line of input is the settings as JSON, which keeps
 * passwords out of the process list.
 */
public final class SellerMain {

  /** Starts the line that is printed once the shop listens. The port follows. */
  public static final String READY = "@ready ";

  private SellerMain() {}

  public static void main(String[] args) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Map<String, Object> settings =
        new ObjectMapper().readValue(input.readLine(), new TypeReference<>() {});

    // Variables such as SPRING_DATA_REDIS_URL are meant for the user's own applications.
    var environment = new StandardEnvironment();
    environment.getPropertySources().remove(SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
    environment.getPropertySources().addFirst(new MapPropertySource("launcher", settings));

    var context =
        new SpringApplicationBuilder(
                ShopApplication.class,
                UnlockedSales.class,
                SaleProbe.class,
                Stall.class,
                SameOriginFilter.class)
            .environment(environment)
            .run();
    System.out.println(READY + context.getEnvironment().getProperty("local.server.port"));
  }
}
