//! Holds the timing predictions in a form that is ready to draw. All times are seconds from the left edge.

use serde::{Deserialize, Serialize};

use super::Span;
use crate::Seconds;

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Timeline {
    pub scenario: Scenario,
    pub title: String,
    pub sentence: String,
    /// The length in seconds, which covers every segment and mark. It is at least 1, so it is safe to divide by.
    pub total: Seconds,
    /// The segments follow each other from 0, and none is empty. The list is empty when nothing would happen.
    pub segments: Vec<Segment>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Scenario {
    /// The container starts and never answers.
    Start,
    /// A ready container stops answering its readiness probe.
    Traffic,
    /// A running container stops answering its liveness probe.
    Hang,
    /// The pod is deleted.
    Stop,
    /// The container starts and answers after a given time.
    WhatIf,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Segment {
    pub from: Seconds,
    pub to: Seconds,
    pub phase: Phase,
    pub label: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = SegmentPhase))]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Waiting,
    Failing,
    /// The next mark falls somewhere within this segment.
    Uncertain,
    Hook,
    Grace,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Mark {
    pub at: Span,
    pub moment: Moment,
    pub label: String,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = MarkMoment))]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    Answers,
    Ready,
    Unready,
    /// A probe reaches its threshold, and the kill begins.
    Condemned,
    Signal,
    Kill,
}

impl Timeline {
    pub(super) fn new(scenario: Scenario, sentence: impl Into<String>) -> Timeline {
        let title = match scenario {
            Scenario::Start => "Start",
            Scenario::Traffic => "Traffic",
            Scenario::Hang => "Hang",
            Scenario::Stop => "Stop",
            Scenario::WhatIf => "What if",
        };
        let title = title.to_owned();
        let sentence = sentence.into();
        Timeline { scenario, title, sentence, total: Seconds(1), segments: Vec::new(), marks: Vec::new() }
    }

    /// Adds a segment from the end of the last one to `to`, unless the last one already reaches `to`.
    pub(super) fn until(mut self, to: Seconds, phase: Phase, label: impl Into<String>) -> Timeline {
        let from = self.segments.last().map_or(Seconds::ZERO, |segment| segment.to);
        if to > from {
            self.segments.push(Segment { from, to, phase, label: label.into() });
            self.total = self.total.max(to);
        }
        self
    }

    pub(super) fn mark(mut self, at: Span, moment: Moment, label: impl Into<String>) -> Timeline {
        self.marks.push(Mark { at, moment, label: label.into() });
        self.total = self.total.max(at.most);
        self
    }
}
