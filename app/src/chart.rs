//! Draws the timing model's timelines. Positions are percentages, so the text keeps its size at any width.

use health::Seconds;
use health::timing::{Mark, Moment, Phase, Segment, Timeline};
use leptos::prelude::*;

const BAR_HEIGHT: i32 = 20;
const LINE_HEIGHT: i32 = 15;
/// The share of a wide chart that one character takes.
const PERCENT_PER_CHARACTER: f64 = 1.4;

/// `scale` is the seconds that the full width stands for, so that two charts can be compared.
#[component]
pub(crate) fn TimelineChart<'a>(timeline: &'a Timeline, scale: Seconds) -> impl IntoView + use<> {
    if timeline.segments.is_empty() && timeline.marks.is_empty() {
        return None;
    }
    let percent = move |seconds: Seconds| seconds.percent_of(scale);
    let mut marks: Vec<&Mark> = timeline.marks.iter().collect();
    marks.sort_by_key(|mark| mark.at.most);
    let mut line = 0;
    let mut taken_until = f64::MIN;
    let marks = marks.into_iter().map(|mark| {
        let position = percent(mark.at.most);
        let width = mark.label.chars().count() as f64 * PERCENT_PER_CHARACTER * 1.5;
        let leftwards = position > 50.0;
        let start = if leftwards { position - width } else { position };
        // A label that would run into the one before goes on the next line.
        line += i32::from(start < taken_until);
        taken_until = start + width;
        view! { <ChartMark mark position line leftwards /> }
    });
    let marks = marks.collect_view();
    let segments = timeline.segments.iter().map(|segment| {
        view! { <ChartSegment segment left=percent(segment.from) width=percent(segment.to - segment.from) /> }
    });
    let height = BAR_HEIGHT + 4 + LINE_HEIGHT * (line + 1);
    // Screen readers skip the chart, because the sentence beside it says the same.
    let chart = view! {
        <svg class="chart" width="100%" height=height aria-hidden="true">
            {segments.collect_view()}
            {marks}
        </svg>
    };
    Some(chart.into_any())
}

pub(crate) fn percentage(percent: f64) -> String {
    // It is rounded to whole hundredths, so that the server and the browser write the same text.
    let hundredths = (percent * 100.0).round() as i64;
    format!("{}.{:02}%", hundredths / 100, hundredths % 100)
}

#[component]
fn ChartSegment<'a>(segment: &'a Segment, left: f64, width: f64) -> impl IntoView + use<> {
    let class = match segment.phase {
        Phase::Waiting => "waiting",
        Phase::Failing => "failing",
        Phase::Uncertain => "uncertain",
        Phase::Hook => "hook",
        Phase::Grace => "grace",
    };
    let needed = (segment.label.chars().count() + 1) as f64 * PERCENT_PER_CHARACTER;
    let fits_a_phone = needed * 1.5 < width;
    let label = (needed < width).then(|| {
        view! {
            <text x="6" y="14" class:roomy=!fits_a_phone>
                {segment.label.clone()}
            </text>
        }
    });
    view! {
        <svg x=percentage(left) width=percentage(width) height=BAR_HEIGHT class=class>
            <rect width="100%" height="100%"></rect>
            {label}
        </svg>
    }
}

#[component]
fn ChartMark<'a>(mark: &'a Mark, position: f64, line: i32, leftwards: bool) -> impl IntoView + use<> {
    let class = match mark.moment {
        Moment::Ready => "mark good",
        Moment::Unready | Moment::Condemned | Moment::Kill => "mark bad",
        Moment::Answers | Moment::Signal => "mark",
    };
    let baseline = BAR_HEIGHT + 1 + LINE_HEIGHT * (line + 1);
    let (anchor, gap) = if leftwards { ("end", 1) } else { ("start", -1) };
    view! {
        <g class=class>
            <line x1=percentage(position) x2=percentage(position) y1=BAR_HEIGHT - 4 y2=BAR_HEIGHT + 5></line>
            <text x=percentage(position) dx=gap y=baseline text-anchor=anchor>
                {mark.label.clone()}
            </text>
        </g>
    }
}
