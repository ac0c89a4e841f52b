//! Interprets unquoted scalars. kubectl follows YAML 1.1, where `yes` is true and `010` is eight.

use serde_json::Number;

use super::node::Data;

pub(crate) fn plain(text: String) -> Data {
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Data::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Data::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Data::Bool(false),
        _ => number(&text).map_or(Data::Text(text), Data::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }
    let digits = unsigned.replace('_', "");
    let sign: i32 = if text.starts_with('-') { -1 } else { 1 };
    let mut bases = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)].into_iter();
    let whole = bases.find_map(|(prefix, radix)| {
        let rest = digits.strip_prefix(prefix).filter(|rest| !rest.starts_with(['-', '+']))?;
        i64::from_str_radix(rest, radix).ok()
    });
    if let Some(whole) = whole {
        return Some((whole * i64::from(sign)).into());
    }
    let real = digits.parse::<f64>().ok()? * f64::from(sign);
    // kubectl sends `10.0` as `10`.
    if real.fract() == 0.0 && real.abs() < 1e15 { Some((real as i64).into()) } else { Number::from_f64(real) }
}
