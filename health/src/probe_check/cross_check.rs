//! Finds out whether the kubelet would get the same reply as probescope. Neither way to a pod is the kubelet's own:
//!
//! | Way | Connects to | Sends the `Host` of | Is stopped by |
//! |---|---|---|---|
//! | The kubelet | The pod's address | The pod | |
//! | `pods/proxy` | The pod's address | The API server | A network policy, or a mesh |
//! | A port-forward | The pod's loopback address | The pod | A sandbox, such as gVisor or Kata |

use std::mem::discriminant;

use super::{Answer, Excerpt, Fault, Prober, Question, Reply, Transport};
use crate::model::amendment::Amendment;
use crate::{Field, Handler, Setting};

const ON_LOOPBACK: &str = "The same check on the loopback address, with the kubelet's host name";
const OTHER_HOST: &str = "The API server's proxy sends another `Host` header than the kubelet does, and the server may \
                          treat the two differently. Only a port-forward can send the kubelet's, and none reached the server.";
const DROPPED: &str = "A network policy or a mesh may stop requests from the API server, and let the kubelet's pass.";
const ONLY_LOOPBACK_SEEN: &str =
    "That was on the pod's loopback address. It is not known whether the port is open on the pod's own address.";

#[derive(Clone, Debug)]
pub enum CrossCheck {
    /// The kubelet would get this reply. It is not always the first one.
    Agrees(Reply),
    /// The server answers on the loopback address, and the pod's own address gave this refusal.
    LoopbackOnly(Reply),
    /// The kubelet may get another reply than this one. The sentences say why.
    Doubtful(Reply, String),
}

impl CrossCheck {
    pub fn reply(&self) -> &Reply {
        let (CrossCheck::Agrees(reply) | CrossCheck::LoopbackOnly(reply) | CrossCheck::Doubtful(reply, _)) = self;
        reply
    }
}

/// `first` is the reply to `probe`. This sends at most three more requests, besides their redirects.
pub async fn cross_check(prober: &mut impl Prober, field: Field, probe: &Setting, first: Reply) -> CrossCheck {
    let target = prober.target();
    let Some(port) = probe.handler().port().and_then(|port| target.container.resolve(port)) else {
        return CrossCheck::Agrees(first);
    };
    let is_forward_exact = target.is_reached_like_port_forward(field, probe.handler());
    let mut check = Check { prober, probe, port, is_forward_exact };
    match first.transport {
        Transport::Proxy => check.after_proxy(first).await,
        Transport::PortForward if !is_forward_exact => check.after_port_forward(first).await,
        Transport::PortForward | Transport::Exec => CrossCheck::Agrees(first),
    }
}

struct Check<'a, P> {
    prober: &'a mut P,
    probe: &'a Setting,
    port: u16,
    /// Whether a port-forward connects to the address that this probe is sent to.
    is_forward_exact: bool,
}

impl<P: Prober> Check<'_, P> {
    async fn after_proxy(&mut self, outer: Reply) -> CrossCheck {
        if self.needs_no_second_look(&outer) {
            return CrossCheck::Agrees(outer);
        }
        let Some(inner) = self.on_loopback(self.probe.clone(), ON_LOOPBACK).await else {
            return self.judge_proxy_alone(outer).await;
        };
        if is_same(&outer, &inner) {
            return CrossCheck::Agrees(outer);
        }
        let is_reached = self.is_forward_exact || self.prober.target().reached.contains(&self.port);
        if outer.is_refused() && !is_reached {
            // The server may have begun to listen between the two requests.
            let question = Question { probe: self.probe.clone(), on_loopback: false, purpose: "The same check again" };
            return match self.ask(&question).await {
                Some(again) if !again.is_refused() => CrossCheck::Agrees(inner),
                _ => CrossCheck::LoopbackOnly(outer),
            };
        }
        if !inner.passes() || outer.passes() {
            return CrossCheck::Agrees(inner);
        }
        let mesh = self.prober.target().mesh();
        let is_apps_answer = outer.status().is_some() && mesh.is_none();
        if (is_reached && !is_apps_answer) || (!outer.is_silent() && mesh.is_none() && self.rejects_other_hosts().await)
        {
            return CrossCheck::Agrees(inner);
        }
        let why = match mesh {
            Some(mesh) => format!("{ONLY_LOOPBACK_SEEN} {}", in_the_way(&mesh)),
            None if is_apps_answer => {
                "That was on the pod's loopback address. The same request failed on the pod's own \
                address, so the server may allow only some clients."
                    .to_owned()
            }
            None => format!("{ONLY_LOOPBACK_SEEN} {DROPPED}"),
        };
        CrossCheck::Doubtful(inner, why)
    }

    fn needs_no_second_look(&self, outer: &Reply) -> bool {
        let target = self.prober.target();
        match outer.answer {
            // A list of allowed hosts often has `localhost` and 127.0.0.1, and hardly ever another API server's name.
            Answer::Http { status: 200..300, .. } => {
                !target.network.is_api_server_local || target.twin_of(self.probe.probe()).is_some()
            }
            _ if target.mesh().is_some() => false,
            Answer::Http { status, .. } => status > 400 && status != 404 && !outer.may_reject_host(),
            Answer::Fault(Fault::NotTls | Fault::BodyCutOff(_) | Fault::TooManyRedirects) => true,
            _ => false,
        }
    }

    /// Judges the proxy's reply when no port-forward reaches the server.
    async fn judge_proxy_alone(&mut self, outer: Reply) -> CrossCheck {
        let target = self.prober.target();
        let why = match (&outer.answer, target.mesh()) {
            (Answer::Http { status: 200..300, .. }, _) if target.host_accepted.contains(&self.port) => None,
            (Answer::Http { status: 200..400, .. }, _) => Some(OTHER_HOST.to_owned()),
            (Answer::Http { status: 404, .. } | Answer::Fault(Fault::Refused | Fault::NoWay(_)), _) => None,
            (_, Some(mesh)) => Some(in_the_way(&mesh)),
            (Answer::Http { .. }, None) => Some(OTHER_HOST.to_owned()),
            (Answer::Fault(Fault::TimedOut), None) => match self.on_address().await {
                Some(other) if !other.is_silent() => None,
                _ => Some(DROPPED.to_owned()),
            },
            (_, None) => Some(DROPPED.to_owned()),
        };
        match why {
            Some(why) => CrossCheck::Doubtful(outer, why),
            None => CrossCheck::Agrees(outer),
        }
    }

    async fn after_port_forward(&mut self, inner: Reply) -> CrossCheck {
        let target = self.prober.target();
        let fails_on_any_address = !inner.passes() && !is_blind(&inner);
        if fails_on_any_address || (inner.passes() && target.reached.contains(&self.port)) {
            return CrossCheck::Agrees(inner);
        }
        let has_spoken_http = matches!(inner.answer, Answer::Http { .. } | Answer::Serving(_));
        let obstacle = match target.mesh() {
            Some(mesh) => Some(in_the_way(&mesh)),
            None if has_spoken_http || target.protocol_of(self.port).may_get_http() => None,
            None => Some(format!("Only HTTP can be sent there, and port {} is for another protocol.", self.port)),
        };
        let outer = if obstacle.is_none() { self.on_address().await } else { None };
        match outer.filter(|outer| outer.is_refused() || !outer.is_silent()) {
            Some(outer) if inner.passes() => self.after_pass_on_loopback(inner, outer).await,
            Some(outer) => self.after_refusal_on_loopback(inner, outer),
            None => {
                let obstacle = obstacle.as_deref().unwrap_or("No reply came from there through `pods/proxy`.");
                let sandbox = if inner.passes() { String::new() } else { self.sandbox_remark() };
                CrossCheck::Doubtful(inner, format!("{ONLY_LOOPBACK_SEEN} {obstacle}{sandbox}"))
            }
        }
    }

    async fn after_pass_on_loopback(&mut self, inner: Reply, outer: Reply) -> CrossCheck {
        // The server may have stopped between the two requests.
        if !outer.is_refused() {
            CrossCheck::Agrees(inner)
        } else if self.on_loopback(self.probe.clone(), "The same check again").await.is_some() {
            CrossCheck::LoopbackOnly(outer)
        } else {
            CrossCheck::Agrees(outer)
        }
    }

    fn after_refusal_on_loopback(&self, inner: Reply, outer: Reply) -> CrossCheck {
        if outer.is_refused() {
            let is_forward_trusted = inner.is_refused() && self.prober.target().network.runtime_class.is_none();
            return CrossCheck::Agrees(if is_forward_trusted { inner } else { outer });
        }
        if matches!(self.probe.handler(), Handler::Tcp { .. }) && outer.status().is_some() {
            return CrossCheck::Agrees(Reply {
                answer: Answer::Connected,
                excerpt: Excerpt::default(),
                redirects: Vec::new(),
                ..outer
            });
        }
        let why = "That was on the pod's loopback address, the only one to which probescope can send this probe. The port \
                   is open on the pod's own address.";
        CrossCheck::Doubtful(inner, format!("{why}{}", self.sandbox_remark()))
    }

    fn sandbox_remark(&self) -> String {
        self.prober.target().sandbox_remark().map(|remark| format!(" {remark}")).unwrap_or_default()
    }

    /// Returns whether the check fails with a foreign host name. That explains a failure through the proxy.
    async fn rejects_other_hosts(&mut self) -> bool {
        let mut probe = self.probe.value();
        Amendment::Header { name: "Host", value: "probescope.invalid".to_owned() }.apply(&mut probe);
        let Some(probe) = Setting::from_value(&probe) else { return false };
        self.on_loopback(probe, "The same check with another host name").await.is_some_and(|reply| !reply.passes())
    }

    /// Returns `None` unless the request reaches a server.
    async fn on_loopback(&mut self, probe: Setting, purpose: &'static str) -> Option<Reply> {
        self.ask(&Question { probe, on_loopback: true, purpose }).await.filter(|reply| !is_blind(reply))
    }

    async fn on_address(&mut self) -> Option<Reply> {
        self.ask(&Question::whether_open(self.port).ok()?).await
    }

    /// The caller may have the right for only one of the two ways, so an obstacle is no error here.
    async fn ask(&mut self, question: &Question) -> Option<Reply> {
        if self.prober.requests_left() == 0 {
            return None;
        }
        self.prober.send(question).await.ok()
    }
}

/// Returns whether a port-forward has reached no server. One may still listen on the pod's own address.
fn is_blind(inner: &Reply) -> bool {
    inner.is_refused() || matches!(inner.answer, Answer::Fault(Fault::NoWay(_)))
}

fn is_same(one: &Reply, other: &Reply) -> bool {
    let is_same_answer = match (&one.answer, &other.answer) {
        (Answer::Fault(one), Answer::Fault(other)) => discriminant(one) == discriminant(other),
        _ => one.status() == other.status(),
    };
    is_same_answer && one.redirects == other.redirects
}

fn in_the_way(mesh: &str) -> String {
    format!("{mesh} answers on the pod's own address, and may accept only mutual TLS. The kubelet's checks are exempt.")
}
