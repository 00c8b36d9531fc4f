package dev.distlock.benchmark.fault.service;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** It has no version column, so only the lock protects its balance. */
@Entity
class Account {
  @Id int id;
  int balance;
}
