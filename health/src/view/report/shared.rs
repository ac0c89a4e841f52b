//! Tells which findings are one fault that several overlays or renderings of a chart share.

use std::collections::{HashMap, HashSet};

use super::{Entry, Located, Report};

/// Two findings are the same fault if they come from the same lines and say the same.
#[derive(Eq, Hash, PartialEq)]
struct Fault {
    lines: [(Option<String>, Option<u32>); 2],
    words: [String; 3],
}

impl Fault {
    /// Returns `None` for a finding that no other rendering can share.
    fn of(entry: &Entry, found: &Located) -> Option<Fault> {
        let finding = &found.finding;
        (entry.rendered_from.is_some() && found.line.is_some()).then(|| Fault {
            lines: [(entry.file.clone(), entry.line), (found.file.clone(), found.line)],
            words: [finding.rule.clone(), finding.container.clone().unwrap_or_default(), finding.message.clone()],
        })
    }
}

impl Report {
    /// Lists a shared fault once, under the first workload that has it. The others keep it in `shared_findings`.
    /// Call this after a comparison, because a fault can be known in one overlay and new in another.
    pub fn list_shared_once(&mut self) {
        let entries = &mut self.workloads;
        let mut listed: HashMap<_, Vec<(usize, usize)>> = HashMap::new();
        for row in 0..entries.len() {
            let Some(source) = entries[row].rendered_from.clone() else { continue };
            for mut found in std::mem::take(&mut entries[row].findings) {
                found.overlays = vec![source.clone()];
                let fault = Fault::of(&entries[row], &found);
                let mut alone = Vec::new();
                let state = (found.in_baseline, found.finding.severity.name());
                let firsts = fault.map_or(&mut alone, |fault| listed.entry((fault, state)).or_default());
                // One template can give several workloads, and each of them is listed.
                match firsts.iter().find(|(first, place)| !entries[*first].findings[*place].overlays.contains(&source))
                {
                    Some((first, place)) => {
                        entries[*first].findings[*place].overlays.push(source.clone());
                        entries[row].shared_findings.push(found);
                    }
                    None => {
                        firsts.push((row, entries[row].findings.len()));
                        entries[row].findings.push(found);
                    }
                }
            }
        }
    }

    /// A new overlay of a known base brings no new fault. `rows` are the workloads that the baseline does not have.
    pub(super) fn mark_faults_of_known_bases(&mut self, rows: &[usize]) {
        let known = self.findings().filter(|(_, found)| !found.is_new());
        let known: HashSet<Fault> = known.filter_map(|(entry, found)| Fault::of(entry, found)).collect();
        let old_sources = self.findings().filter(|(_, found)| !found.is_new()).map(|(entry, _)| entry.source.clone());
        let old_sources: HashSet<Option<String>> = old_sources.collect();
        for row in rows {
            let entry = &mut self.workloads[*row];
            for place in 0..entry.findings.len() {
                let is_known = Fault::of(entry, &entry.findings[place]).is_some_and(|fault| known.contains(&fault));
                entry.findings[place].in_baseline = Some(is_known && !old_sources.contains(&entry.source));
            }
        }
    }
}
