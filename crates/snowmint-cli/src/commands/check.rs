use snowmint::{__private::FindingExt, Finding, Mint, Severity};

use crate::{
    config::Config,
    failure::{Failure, Outcome},
    leaf,
    output::{Style, counted},
    table::Table,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    style: Style,
}

impl Args {
    pub fn run(self, config: &Config) -> Outcome {
        let findings = match config.with_mint(|mint| findings(mint, config)) {
            Err(Failure::Failed(reason)) => vec![unusable(reason)],
            findings => findings?,
        };
        self.style.report_list("findings", &findings, as_text)?;
        match findings.iter().filter(|finding| finding.severity == Severity::Failure).count() {
            0 => Ok(()),
            count => Err(Failure::Failed(format!("{} failed", counted(count as u64, "check")))),
        }
    }
}

fn findings(mint: &Mint, config: &Config) -> Outcome<Vec<Finding>> {
    let mut findings = mint.check()?;
    findings.extend_from_slice(&config.overridden);
    if config.leaf.is_some() {
        findings.extend(leaf::tags::findings(mint)?);
    }
    Ok(findings)
}

/// A store that cannot be opened is a finding too, so that `--json` always gives a report.
fn unusable(reason: String) -> Finding {
    let repair = "mend this first, then check again";
    Finding::ok("store", reason).flag_if(true, Severity::Failure, repair)
}

fn as_text(findings: &[Finding]) -> String {
    let mut table = Table::default();
    for finding in findings {
        let verdict = match finding.severity {
            Severity::Ok => "ok",
            Severity::Warning => "warning",
            _ => "FAILURE",
        };
        table.row(&[&verdict, &finding.subject, &finding.seen]);
        if let Some(repair) = &finding.repair {
            table.row(&[&"", &"", &format_args!("repair: {repair}")]);
        }
    }
    table.to_string()
}
