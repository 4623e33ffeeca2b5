//! The standard health service, which says what `/readyz` says.

use std::{sync::Arc, time::Duration};

use tokio::time::timeout;
use tonic_health::{
    ServingStatus,
    pb::health_server::{Health, HealthServer},
    server::{HealthReporter, health_reporter},
};

use super::SERVICE;
use crate::service::{Phase, Service};

const INTERVAL: Duration = Duration::from_secs(1);
/// The empty name stands for the whole server.
const NAMES: [&str; 2] = ["", SERVICE];

pub(super) fn start(service: Arc<Service>) -> HealthServer<impl Health> {
    let (reporter, server) = health_reporter();
    tokio::spawn(report(service, reporter));
    server
}

async fn report(service: Arc<Service>, mut reporter: HealthReporter) {
    let mut was_ready = None;
    while service.phase() < Phase::Draining {
        let next =
            if service.phase() == Phase::Starting { Phase::Serving } else { Phase::Draining };
        let is_ready = service.readiness().is_ready();
        if was_ready.replace(is_ready) != Some(is_ready) {
            let status = if is_ready { ServingStatus::Serving } else { ServingStatus::NotServing };
            set_all(&reporter, status).await;
        }
        _ = timeout(INTERVAL, service.reaches(next)).await;
    }
    set_all(&reporter, ServingStatus::NotServing).await;

    // This ends the streams of `Watch` calls, which would keep their connections open.
    service.reaches(Phase::Closing).await;
    for name in NAMES {
        reporter.clear_service_status(name).await;
    }
}

async fn set_all(reporter: &HealthReporter, status: ServingStatus) {
    for name in NAMES {
        reporter.set_service_status(name, status).await;
    }
}
