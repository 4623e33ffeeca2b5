package io.snowmint.spring;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Refuses a property that Boot would pass over or misread. Boot's own check for unknown properties
 * logs their values, and a mistyped one may be a secret.
 */
final class PropertyNames {
  private static final Log LOG = LogFactory.getLog(PropertyNames.class);
  private static final List<String> TOP = List.of("store", "username", "password", "client.urls",
      "client.token", "client.timeout", "client.ssl-bundle", "mybatis-plus.namespace");
  private static final List<String> OPTIONS =
      Stream.of(NamespaceProperties.class.getRecordComponents())
          .map(it -> DataObjectPropertyName.toDashedForm(it.getName()))
          .filter(it -> !it.equals("settings")).toList();
  /** The library reads these itself, as system properties. */
  private static final List<String> LOADER = List.of("library", "tmpdir");
  /** Kubernetes injects these for a service whose name starts with {@code snowmint}. */
  private static final Pattern INJECTED = Pattern.compile(".*_(PORT|SERVICE)(_.*)?");
  private static final Pattern NAMESPACE =
      Pattern.compile("(?i)namespaces(?:\\.?\\[([^\\]]*)]|\\.([^.]*))\\.?(.*)");

  /** Each namespace's name as it was written, by the form in which Boot compares it. */
  private final Map<String, Set<String>> spellings = new HashMap<>();

  private PropertyNames() {}

  static void check(ConfigurableEnvironment environment) {
    PropertyNames names = new PropertyNames();
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> listed) {
        for (String name : listed.getPropertyNames()) {
          if (source instanceof SystemEnvironmentPropertySource) {
            names.checkVariable(name);
          } else if (name.toLowerCase(Locale.ROOT).startsWith("snowmint.")) {
            names.checkProperty(name, source);
          }
        }
      }
    }
  }

  private void checkProperty(String name, PropertySource<?> source) {
    String rest = name.substring("snowmint.".length());
    boolean isLoaders = LOADER.contains(rest)
        && source.getName().equals(StandardEnvironment.SYSTEM_PROPERTIES_PROPERTY_SOURCE_NAME);
    if (!isLoaders && !isKnown(name, rest, PropertyNames::uniform)) {
      throw Refusal.of(name + " is not a property; under `snowmint` choose among "
          + String.join(", ", TOP) + ", settings.KEY, namespaces.NAME.OPTION");
    }
  }

  /** It only warns at the top, since the command and the build share the prefix. */
  private void checkVariable(String name) {
    String dotted = name.toLowerCase(Locale.ROOT).replace('_', '.');
    if (!dotted.startsWith("snowmint.") || INJECTED.matcher(name).matches()) {
      return;
    }
    String rest = dotted.substring("snowmint.".length());
    if (!isKnown(name, rest, it -> uniform(it).replace(".", ""))) {
      LOG.warn("The variable " + name + " has no effect on this application. A node setting is "
          + "written like SNOWMINT_SETTINGS_MAX_LEAD");
    }
  }

  private boolean isKnown(String name, String rest, UnaryOperator<String> form) {
    Matcher namespace = NAMESPACE.matcher(rest);
    if (!namespace.matches()) {
      String unindexed = rest.replaceFirst("(?i)(?<=urls)(\\[\\d+]|\\.\\d+)$", "");
      return isAmong(TOP, unindexed, form);
    }
    checkSpelling(name, namespace.group(1), namespace.group(2));
    if (!isAmong(OPTIONS, namespace.group(3), form)) {
      throw Refusal.of(name + " is not an option of a namespace; choose among "
          + String.join(", ", OPTIONS) + ", settings.KEY. If the namespace's name has a dot, "
          + "write it like \"[shop.orders]\"");
    }
    return true;
  }

  private void checkSpelling(String property, String bracketed, String plain) {
    if (plain != null && !plain.matches("[\\w-]+")) {
      throw Refusal.of(property + " would lose characters of the namespace's name, as Spring drops "
          + "them; write it as \"[" + plain + "]\"");
    }
    String name = plain == null ? bracketed : plain;
    Set<String> alike = spellings.computeIfAbsent(uniform(name), it -> new TreeSet<>());
    alike.add(plain == null ? "[" + name + "]" : name);
    boolean differ = alike.stream().map(it -> it.replaceAll("[\\[\\]]", "")).distinct().count() > 1;
    if (differ && !alike.stream().allMatch(it -> it.startsWith("["))) {
      throw Refusal.of("Spring would mix up the options of the namespaces "
          + String.join(" and ", alike) + "; write each in brackets, like \"[" + name + "]\"");
    }
  }

  /** The library checks the keys of settings. */
  private static boolean isAmong(List<String> known, String name, UnaryOperator<String> form) {
    return name.matches("(?i)settings[.\\[].+")
        || known.stream().map(form).anyMatch(form.apply(name)::equals);
  }

  private static String uniform(String name) {
    return name.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
  }
}
