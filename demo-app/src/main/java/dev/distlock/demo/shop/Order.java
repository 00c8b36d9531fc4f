package dev.distlock.demo.shop;

import java.util.UUID;

/** One unit, sold. */
public record Order(UUID id, String sku, String buyer) {}
