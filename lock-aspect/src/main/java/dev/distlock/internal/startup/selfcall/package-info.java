/**
 * Reads a bean's bytecode for calls to its own locked methods, which miss the proxy.
 *
 * <ol>
 *   <li>{@code ClassFileReader} turns each method into {@code Instruction}s. {@code BeanCode} asks
 *       it for the classes that belong to one bean.
 *   <li>{@code MethodFlow} reduces a method's instructions to {@code Step}s: its calls, stores and
 *       returns, with the {@code Origin} of each operand. It looks at one method alone.
 *   <li>{@code SelfCallSearch} goes from method to method. On the way, {@code Values} says what
 *       each origin holds: the bean, a parameter of the method where the search began, or neither.
 *   <li>At a call to a locked method, {@code SameLock} decides whether the caller has that lock,
 *       and {@code Callbacks} whether a lambda runs while it still does.
 * </ol>
 */
@NullMarked
package dev.distlock.internal.startup.selfcall;

import org.jspecify.annotations.NullMarked;
