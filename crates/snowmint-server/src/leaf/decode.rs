//! `/decodeSnowflakeId`, which reads any Java `long`, negative ones too.

use super::{Reply, local_time, media, typed};

const EPOCH_MS: i64 = 1_288_834_974_657;
const NOT_A_NUMBER: &str = r#"{"errorMsg":"snowflake Id反解析发生异常!"}"#;

/// `None` if neither the query nor the form has the parameter.
pub(super) fn reply(query: &[u8], form: &[u8]) -> Option<Reply> {
    let pairs = [query, form].into_iter().flat_map(form_urlencoded::parse);
    let given: Vec<_> = pairs.filter(|(key, _)| key == "snowflakeId").map(|it| it.1).collect();
    let body = match &given[..] {
        [] => return None,
        [text] => text.parse().map_or(NOT_A_NUMBER.to_owned(), fields),
        _ => NOT_A_NUMBER.to_owned(),
    };
    Some(typed(body, media::JSON))
}

fn fields(id: i64) -> String {
    let (unix_ms, worker, sequence) = ((id >> 22) + EPOCH_MS, (id >> 12) & 1023, id & 4095);
    let time = local_time(unix_ms, "%Y-%m-%d %H:%M:%S%.3f");
    format!(
        r#"{{"workerId":"{worker}","sequenceId":"{sequence}","timestamp":"{unix_ms}({time})"}}"#
    )
}
