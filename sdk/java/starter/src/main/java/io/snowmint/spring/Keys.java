package io.snowmint.spring;

import io.snowmint.api.IdSource;
import java.lang.reflect.Member;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Makes keys, and checks them all at the start.
 *
 * <p>It looks for the {@link IdSource} only then, or at an earlier insert. So the source may depend
 * on the data libraries that depend on this, with no cycle.
 */
final class Keys implements SmartInitializingSingleton {
  static final String BEAN = "snowmintKeys";

  private final ConfigurableListableBeanFactory beans;
  private final Queue<Runnable> searches = new ConcurrentLinkedQueue<>();
  private final Queue<Key> made = new ConcurrentLinkedQueue<>();
  private volatile IdSource source;
  private volatile boolean hasStarted;

  Keys(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  Key key(Class<?> entity, Member member, String namespace) {
    Key key = new Key(entity, member, namespace, this::source);
    made.add(key);
    if (hasStarted) {
      key.check();
    }
    return key;
  }

  /** Runs a search for keys once the application's mappers and entities are known. */
  void atStart(Runnable search) {
    if (hasStarted) {
      search.run();
    } else {
      searches.add(search);
    }
  }

  /** Keeps the source open for as long as a bean, and those that use it, may insert. */
  Keys usedBy(String beanName) {
    beans.registerDependentBean(BEAN, beanName);
    return this;
  }

  Stream<String> namespaces() {
    return made.stream().map(Key::namespace);
  }

  /** With no lock, which could cross the one that Spring holds while it creates a bean. */
  IdSource source() {
    if (source == null) {
      source = beans.getBean(IdSource.class);
    }
    return source;
  }

  @Override
  public void afterSingletonsInstantiated() {
    hasStarted = true;
    searches.forEach(Runnable::run);
    made.forEach(Key::check);
    // Not sooner, when Spring could take it for a cycle.
    for (String name : beans.getBeanNamesForType(IdSource.class, false, false)) {
      beans.registerDependentBean(name, BEAN);
    }
  }
}
