//! Draws the timing model's timelines. Positions are percentages, so the text keeps its size at any width.

use health::model::limits::Limits;
use health::timing::{Mark, Moment, Phase, Segment, Timeline};
use leptos::prelude::*;

const BAR_HEIGHT: i32 = 20;
const LINE_HEIGHT: i32 = 15;
/// The share of a wide chart that one character takes.
const PERCENT_PER_CHARACTER: f64 = 1.4;

/// `scale` is the seconds that the full width stands for, so that two charts can be compared.
pub fn chart(timeline: &Timeline, scale: i64) -> Option<AnyView> {
    if timeline.segments.is_empty() && timeline.marks.is_empty() {
        return None;
    }
    let percent = move |seconds: i64| seconds as f64 * 100.0 / scale.max(1) as f64;
    let mut marks: Vec<&Mark> = timeline.marks.iter().collect();
    marks.sort_by_key(|mark| mark.at.most);
    let (mut line, mut taken_until) = (0, f64::MIN);
    let marks = marks.into_iter().map(|mark| {
        let (at, width) = (percent(mark.at.most), mark.label.chars().count() as f64 * PERCENT_PER_CHARACTER * 1.5);
        let leftwards = at > 50.0;
        let start = if leftwards { at - width } else { at };
        // A label that would run into the one before goes on the next line.
        line += i32::from(start < taken_until);
        taken_until = start + width;
        draw_mark(mark, at, line, leftwards)
    });
    let marks: Vec<AnyView> = marks.collect();
    let segments = timeline.segments.iter().map(|it| draw_segment(it, percent(it.from), percent(it.to - it.from)));
    let height = BAR_HEIGHT + 4 + LINE_HEIGHT * (line + 1);
    // The sentence beside it says the same in words.
    Some(view! { <svg class="chart" width="100%" height=height aria-hidden="true">{segments.collect_view()} {marks}</svg> }.into_any())
}

/// Says so where an owner probes in a way of its own.
pub fn caveat(limits: &Limits) -> Option<AnyView> {
    let text = "These timings play the stored settings as a kubelet would, with Kubernetes' defaults for what is unset. \
                They leave out Knative's aggressive readiness polling and its preStop hook.";
    limits.aggressive_readiness.then(|| view! { <p class="aside caveat">{text}</p> }.into_any())
}

pub fn at(percent: f64) -> String {
    // Whole hundredths, so that the server and the browser write the same text.
    let hundredths = (percent * 100.0).round() as i64;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

fn draw_segment(segment: &Segment, left: f64, width: f64) -> AnyView {
    let class = match segment.phase {
        Phase::Waiting => "waiting",
        Phase::Failing => "failing",
        Phase::Uncertain => "uncertain",
        Phase::Hook => "hook",
        Phase::Grace => "grace",
    };
    let needed = (segment.label.chars().count() + 1) as f64 * PERCENT_PER_CHARACTER;
    let fits_a_phone = needed * 1.5 < width;
    let label =
        (needed < width).then(|| view! { <text x="6" y="14" class:roomy=!fits_a_phone>{segment.label.clone()}</text> });
    view! {
        <svg x=at(left) width=at(width) height=BAR_HEIGHT class=class>
            <rect width="100%" height="100%"></rect>
            {label}
        </svg>
    }
    .into_any()
}

fn draw_mark(mark: &Mark, position: f64, line: i32, leftwards: bool) -> AnyView {
    let class = match mark.moment {
        Moment::Ready => "mark good",
        Moment::Unready | Moment::Condemned | Moment::Kill => "mark bad",
        Moment::Answers | Moment::Signal => "mark",
    };
    let baseline = BAR_HEIGHT + 1 + LINE_HEIGHT * (line + 1);
    let (anchor, gap) = if leftwards { ("end", 1) } else { ("start", -1) };
    view! {
        <g class=class>
            <line x1=at(position) x2=at(position) y1=BAR_HEIGHT - 4 y2=BAR_HEIGHT + 5></line>
            <text x=at(position) dx=gap y=baseline text-anchor=anchor>{mark.label.clone()}</text>
        </g>
    }
    .into_any()
}
