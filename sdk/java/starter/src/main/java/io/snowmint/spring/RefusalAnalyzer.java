package io.snowmint.spring;

import io.snowmint.api.SnowmintException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows a refusal at the start as Boot's short report, rather than as a stack trace. */
final class RefusalAnalyzer extends AbstractFailureAnalyzer<SnowmintException> {
  @Override
  protected FailureAnalysis analyze(Throwable failure, SnowmintException refusal) {
    return new FailureAnalysis(
        "Snowmint refused [" + refusal.code() + "]: " + refusal.getMessage(), null, refusal);
  }
}
