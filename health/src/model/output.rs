//! Reads the output of an exec probe, where its meaning is plain.

/// An error that a command printed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Complaint {
    /// The command connected to the IPv6 loopback address, and was refused.
    RefusedOnIpv6,
    Refused,
    /// The command gave no password.
    NeedsPassword,
    WrongPassword,
    /// A shell could not find a program.
    MissingProgram,
    /// The server says that it is still loading its data.
    Loading,
    /// The output starts like an error of some other kind.
    Other,
}

const REFUSALS: [&str; 4] =
    ["connection refused", "econnrefused", "couldn't connect to server", "failed to connect to"];
const NO_PASSWORD: [&str; 7] = [
    "noauth ",
    "authentication required",
    "requires authentication",
    "no password supplied",
    "using password: no",
    "enter password",
    "password for user",
];
const WRONG_PASSWORD: [&str; 3] = ["wrongpass ", "authentication failed", "access denied for user"];

impl Complaint {
    /// Returns whether it says that the server has a fault, and not that the command is wrong or early.
    pub(crate) fn leaves_reason_open(self) -> bool {
        matches!(self, Complaint::Refused | Complaint::WrongPassword | Complaint::Other)
    }

    pub fn read(output: &str) -> Option<Complaint> {
        let output = output.trim().to_ascii_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
        let starts = |words: &[&str]| output.lines().any(|line| words.iter().any(|word| line.starts_with(word)));
        Some(match () {
            () if says(&NO_PASSWORD) && !says(&["wrongpass "]) => Complaint::NeedsPassword,
            () if says(&WRONG_PASSWORD) => Complaint::WrongPassword,
            // A client that also tried the IPv4 address was refused there too.
            () if says(&REFUSALS) && says(&["[::1]", " ::1", "(::1)"]) && !says(&["127.0.0.1"]) => {
                Complaint::RefusedOnIpv6
            }
            () if says(&REFUSALS) => Complaint::Refused,
            () if says(&["sh: "]) && says(&[": not found", ": command not found"]) => Complaint::MissingProgram,
            () if starts(&["loading ", "(error) loading "]) || says(&["is starting up"]) => Complaint::Loading,
            () if starts(&["(error) ", "err ", "error:", "fatal:"]) => Complaint::Other,
            () => return None,
        })
    }
}
