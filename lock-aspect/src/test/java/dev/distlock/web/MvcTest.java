package dev.distlock.web;

import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

class MvcTest extends HttpContract {

  MvcTest() {
    super(WebApplicationType.SERVLET, OwnResolver.class);
  }

  static class OwnResolver {
    @Bean
    HandlerExceptionResolver own() {
      return (request, response, handler, failure) -> {
        if (!request.getRequestURI().equals("/own")) {
          return null;
        }
        response.setStatus(418);
        return new ModelAndView();
      };
    }
  }
}
