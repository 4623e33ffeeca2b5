use crate::rules::{DEFAULT_HORIZON_US, Horizon, SECOND_US as S};

const NOW: i64 = 1_000_000 * S;
const USUAL: Horizon = Horizon { store_us: NOW, span_us: DEFAULT_HORIZON_US, floor_us: 0 };
const RECOVERED: Horizon = Horizon { floor_us: NOW + 660 * S, ..USUAL };

#[test]
fn only_a_grant_above_a_fresh_floor_may_use_the_margin() {
    let limit = |horizon: Horizon, from| (horizon.limit_us(NOW + from * S) - NOW) / S;
    assert_eq!([0, 640, 660].map(|from| limit(USUAL, from)), [630; 3]);
    assert_eq!(
        [0, 640, 660, 720, 721].map(|from| limit(RECOVERED, from)),
        [630, 650, 660, 660, 630]
    );
    assert_eq!(limit(Horizon { floor_us: NOW, ..USUAL }, 640), 630);
}

#[test]
fn horizon_is_raised_in_whole_minutes_for_a_long_reserve_or_a_lead_that_leaves_no_room() {
    let needed = |horizon: Horizon, from: i64, length: i64| {
        horizon.span_needed(NOW + from * S, NOW + (from + length) * S).map(|span| span / S)
    };
    assert_eq!([600, 601, 3600].map(|it| needed(USUAL, 0, it)), [None, Some(720), Some(3660)]);
    assert_eq!([570, 571, 900].map(|it| needed(USUAL, it, 600)), [None, Some(720), Some(1020)]);
    assert_eq!([620, 621].map(|it| needed(USUAL, it, 20)), [None, Some(780)]);
    assert_eq!(needed(RECOVERED, 660, 600), None);
}
