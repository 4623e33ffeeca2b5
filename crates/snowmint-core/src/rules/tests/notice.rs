use crate::rules::EventKind;

#[test]
fn each_kind_has_one_name_in_logs_metrics_and_heartbeats() {
    assert!(EventKind::all().iter().map(|&kind| kind as u8).eq(0..=EventKind::GapTooSmall as u8));
    for kind in EventKind::all() {
        assert_eq!(serde_json::to_value(kind).unwrap(), kind.code());
        assert_eq!(kind.to_string(), kind.code());
    }
}
