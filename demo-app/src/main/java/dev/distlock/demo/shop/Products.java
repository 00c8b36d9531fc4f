package dev.distlock.demo.shop;

import org.springframework.data.repository.CrudRepository;

interface Products extends CrudRepository<Product, String> {}
