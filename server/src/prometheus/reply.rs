//! Reads a reply of the query API.

use std::collections::BTreeMap;

use health::Time;
use health::prometheus_history::Line;
use health::text::promql::EXPORTED;
use health::text::words;
use serde::Deserialize;

use super::PrometheusError;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    data: Option<Data>,
    error_type: Option<String>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Data {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: BTreeMap<String, String>,
    value: Option<(f64, String)>,
    #[serde(default)]
    values: Vec<(f64, String)>,
}

pub(crate) fn read(status: u16, body: &[u8]) -> Result<Vec<Line>, PrometheusError> {
    match serde_json::from_slice(body) {
        _ if matches!(status, 401 | 403) => Err(PrometheusError::NotSignedIn(status)),
        Ok(Reply { data: Some(data), error_type: None, .. }) if status == 200 => {
            Ok(data.result.into_iter().map(line).collect())
        }
        Ok(Reply { error_type: Some(kind), error, .. }) => {
            // The reason is only logged, because it can quote series of any namespace.
            let reason = words::shorten(&error.unwrap_or(kind), 300);
            tracing::warn!(status, ?reason, "Prometheus could not run a query");
            Err(PrometheusError::Refused(status))
        }
        _ if status == 429 || status >= 500 => Err(PrometheusError::Unreachable(format!("the answer was {status}"))),
        _ => Err(PrometheusError::NotPrometheus(status)),
    }
}

fn line(series: Series) -> Line {
    let points = series.value.into_iter().chain(series.values);
    let points = points.filter_map(|(time, value)| Some((Time(time as i64), value.parse().ok()?)));
    let mut labels = series.metric;
    // A renamed label is given under its usual name too.
    let renamed =
        labels.iter().filter_map(|(name, value)| Some((name.strip_prefix(EXPORTED)?.to_owned(), value.clone())));
    labels.extend(renamed.collect::<Vec<_>>());
    Line { labels, points: points.collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_that_is_no_answer_is_never_taken_for_an_empty_one() {
        let refusal = r#"{"status":"error","errorType":"execution","error":"too many samples"}"#;
        for (status, body, error) in [
            (200, "<html>Sign in</html>", PrometheusError::NotPrometheus(200)),
            (200, "{}", PrometheusError::NotPrometheus(200)),
            (302, "", PrometheusError::NotPrometheus(302)),
            (401, "", PrometheusError::NotSignedIn(401)),
            (422, refusal, PrometheusError::Refused(422)),
            (502, "Bad Gateway", PrometheusError::Unreachable("the answer was 502".to_owned())),
        ] {
            assert_eq!(read(status, body.as_bytes()), Err(error));
        }
        assert_eq!(read(200, br#"{"status":"success","data":{"resultType":"matrix","result":[]}}"#), Ok(Vec::new()));
    }
}
