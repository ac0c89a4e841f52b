//! Recognises a failure that does not say what went wrong, such as `Application run failed` or `exit status 1`.

use super::words::identifiers;

const FILLERS: &str = "\
    a abort aborted aborting action after again an and app application at attempt attempts bad be been boot bootstrap \
    by call can cannot caught check child code command container context continue could crashed critical daemon \
    description detail details down due during encountered err error errors exception execute execution exit exited \
    exiting fail failed failure false fatal finished following for forbidden found gateway gave giving has have \
    health healthcheck healthy healthz http in init initialization initialize internal is it job last later launch \
    live liveness livez load main master max message more most nginx no non not now occurred of ok on out page panic \
    pid please probe problem process program reached readiness ready readyz reason recent recovered recovery request \
    requested retries retry returned run running runtime server service shut shutdown shutting something sorry start \
    started starting startup state status stop stopped stopping t temporarily terminated terminating the this thread \
    time to traceback true try unable unauthorized unavailable uncaught unexpected unexpectedly unhandled unhealthy \
    unknown up url was went while will with worker wrong zero";

pub(super) fn is_only_filler(message: &str) -> bool {
    identifiers(message).map(|span| &message[span]).all(|word| {
        word.starts_with(|first: char| first.is_ascii_digit())
            || FILLERS.split(' ').any(|filler| filler.eq_ignore_ascii_case(word))
    })
}
