use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

/// The folders in which `./dev test` installs Helm 4 and Helm 3.
pub(crate) const HELMS: [&str; 2] = ["helm", "helm3"];

/// Its liveness probe, from line 13, names a port that is not declared.
pub(crate) const CART: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  selector: {matchLabels: {app: cart}}
  template:
    spec:
      containers:
        - name: app
          image: cart:1  # pinned
          ports: [{name: http, containerPort: 8080}]
          livenessProbe:
            httpGet:
              path: /healthz
              port: web
          env: [{name: PASSWORD, value: hunter2}]
";

pub(crate) const SERVICE: &str =
    "{apiVersion: v1, kind: Service, metadata: {name: cart}, spec: {selector: {app: cart}, ports: [{port: 8080}]}}\n";
/// A sound liveness probe, as the values of a chart or the lines of a container.
pub(crate) const PROBE: &str = "livenessProbe:\n  httpGet:\n    path: /healthz\n    port: 8080\n  timeoutSeconds: 1\n";
/// The line of a template that takes [`PROBE`] from the values.
pub(crate) const PROBE_FROM_VALUES: &str = "livenessProbe: {{- toYaml .Values.livenessProbe | nindent 12 }}";

pub(crate) struct Repo {
    folder: TempDir,
    /// The folders on PATH. The first is for scripts.
    path: Vec<PathBuf>,
}

#[derive(Debug)]
pub(crate) struct Run {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn expect(&self, code: i32, said: &[&str]) -> &Run {
        let all = format!("{}{}", self.out, self.err);
        assert!(self.code == code && said.iter().all(|part| all.contains(part)), "exit {}:\n{all}", self.code);
        self
    }
}

impl Repo {
    /// A repository on a machine with no renderer.
    pub(crate) fn new(files: &[(&str, &str)]) -> Repo {
        let folder = tempfile::tempdir().unwrap();
        let repo = Repo { path: vec![folder.path().join(".bin")], folder };
        files.iter().for_each(|(name, text)| repo.put(name, text));
        repo
    }

    /// Puts the real program from a folder of the cache on PATH, before those of the machine.
    pub(crate) fn with_tool(mut self, tool: &str) -> Repo {
        let cache = Path::new(&std::env::var_os("HOME").unwrap()).join(".cache/probescope").join(tool).join("bin");
        self.path.insert(1, cache);
        self.path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        self
    }

    /// A Git repository, with Helm and Kustomize.
    pub(crate) fn of_deployers(files: &[(&str, &str)]) -> Repo {
        let repo = Repo::new(files).with_tool("helm").with_tool("kustomize");
        repo.put(".git/HEAD", "ref: refs/heads/main\n");
        repo
    }

    /// Runs `script` before each run of the real program.
    pub(crate) fn spying_on(self, program: &str, script: &str) -> Repo {
        let real = self.path[1..].iter().map(|folder| folder.join(program)).find(|path| path.is_file()).unwrap();
        self.with_script(program, &format!("{script}\nexec '{}' \"$@\"", real.display()))
    }

    pub(crate) fn with_script(self, name: &str, script: &str) -> Repo {
        let name = format!(".bin/{name}");
        self.put(&name, format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"));
        fs::set_permissions(self.path(&name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = WalkDir::new(self.folder.path()).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files
            .map(|file| (file.path().strip_prefix(self.folder.path()).unwrap().into(), fs::read(file.path()).unwrap()))
            .collect()
    }

    /// Returns the names of the files that differ from `before`.
    pub(crate) fn changed(&self, before: &BTreeMap<PathBuf, Vec<u8>>) -> Vec<String> {
        let changed = self.files().into_iter().filter(|(name, content)| before.get(name) != Some(content));
        changed.map(|(name, _)| name.display().to_string()).collect()
    }

    pub(crate) fn command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.folder.path()).env_clear().env("HOME", self.path(".home"));
        command.env("PATH", std::env::join_paths(&self.path).unwrap());
        command
    }

    pub(crate) fn tool(&self, program: &str, args: &[&str]) -> Run {
        let output = self.command(program, args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub(crate) fn run(&self, args: &str) -> Run {
        self.tool(env!("CARGO_BIN_EXE_probescope"), &Vec::from_iter(args.split(' ')))
    }

    /// Sets each field of the container `app`, or of its pod, whatever the source has now.
    pub(crate) fn write(&self, args: &str, settings: &Value) -> Run {
        let change = |(field, to): (&String, &Value)| {
            let container = (field != "terminationGracePeriodSeconds").then_some("app");
            json!({"container": container, "field": field, "to": to})
        };
        self.edit(args, &Vec::from_iter(settings.as_object().unwrap().iter().map(change)))
    }

    pub(crate) fn edit(&self, args: &str, changes: &[Value]) -> Run {
        let body = json!({"changes": changes}).to_string();
        let args = Vec::from_iter(["write"].into_iter().chain(args.split(' ')).chain(["--changes", &body]));
        self.tool(env!("CARGO_BIN_EXE_probescope"), &args)
    }

    /// Raises the timeout of [`PROBE`] to 5 s, as the command of a receipt does.
    pub(crate) fn raise_timeout(&self, args: &str) -> Run {
        self.edit(&format!("deploy/cart {args}"), &[timeout_edit()])
    }

    /// Runs a command that must leave every file as it is.
    #[track_caller]
    pub(crate) fn unchanged_by(&self, command: impl FnOnce(&Repo) -> Run) -> Run {
        let before = self.files();
        let run = command(self);
        assert_eq!(self.changed(&before), [""; 0], "{}{}", run.out, run.err);
        run
    }

    /// Runs a command that must succeed, and returns the names of the files that it changes.
    #[track_caller]
    pub(crate) fn changed_by(&self, command: impl FnOnce(&Repo) -> Run) -> Vec<String> {
        let before = self.files();
        command(self).expect(0, &[]);
        self.changed(&before)
    }

    #[track_caller]
    pub(crate) fn report(&self, args: &str) -> Value {
        let run = self.run(&format!("check {args} -o json"));
        assert!(!run.out.is_empty(), "{}", run.err);
        serde_json::from_str(&run.out).unwrap()
    }

    /// Returns the timeout of each workload's liveness probe, as `source: seconds`.
    pub(crate) fn timeouts(&self, args: &str) -> Vec<String> {
        let timeout = |entry: &Value| {
            let seconds = entry["containers"][0]["livenessProbe"]["timeoutSeconds"].as_i64().unwrap_or(1);
            format!("{}: {seconds}", entry["source"].as_str().unwrap())
        };
        self.report(args)["workloads"].as_array().unwrap().iter().map(timeout).collect()
    }

    /// Returns the pod spec of the first workload that a renderer prints.
    pub(crate) fn rendered_pod(&self, command: &str) -> Value {
        let words = Vec::from_iter(command.split(' '));
        let run = self.tool(words[0], &words[1..]);
        let objects: Vec<Value> = serde_saphyr::from_multiple(&run.expect(0, &[]).out).unwrap();
        objects.iter().find_map(|object| object.pointer("/spec/template/spec")).unwrap().clone()
    }

    /// Returns each finding as `file:line rule`, with the overlays that it reaches.
    pub(crate) fn findings(&self, args: &str) -> Vec<String> {
        let report = self.report(args);
        let of_entry = |entry: &Value| {
            Vec::from_iter(entry["findings"].as_array().unwrap().iter().map(|found| {
                let file = found.get("file").unwrap_or(&entry["file"]).as_str().unwrap();
                let overlays = found["overlays"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|name| format!(", {}", name.as_str().unwrap()));
                format!("{file}:{} {}{}", found["line"], found["rule"].as_str().unwrap(), String::from_iter(overlays))
            }))
        };
        report["workloads"].as_array().unwrap().iter().flat_map(of_entry).collect()
    }
}

pub(crate) fn http(port: &str, timings: Value) -> Value {
    let mut probe = json!({"httpGet": {"path": "/healthz", "port": port}});
    probe.as_object_mut().unwrap().extend(timings.as_object().unwrap().clone());
    probe
}

pub(crate) fn timeout_edit() -> Value {
    let probe = |seconds| json!({"httpGet": {"path": "/healthz", "port": 8080}, "timeoutSeconds": seconds});
    json!({"container": "app", "field": "livenessProbe", "from": probe(1), "to": probe(5)})
}

pub(crate) fn hook() -> Value {
    json!({"preStop": {"sleep": {"seconds": 5}}})
}

/// A Deployment `cart` that [`SERVICE`] selects, with more lines in its container.
pub(crate) fn cart(container: &str) -> String {
    template("", container)
        .replace("template:\n", "template:\n    metadata: {labels: {app: cart}}\n")
        .replace("\n      \n", "\n")
}

/// A base with `manifest`, and for each name an overlay with more lines in its kustomization.
pub(crate) fn overlays(manifest: &str, more: &[(&str, &str)]) -> Repo {
    let repo =
        Repo::of_deployers(&[("base/all.yaml", manifest), ("base/kustomization.yaml", "resources: [all.yaml]\n")]);
    for (name, lines) in more {
        repo.put(&format!("{name}/kustomization.yaml"), format!("resources: [../base]\n{lines}"));
    }
    repo
}

/// A Git repository with a chart in `shop` that takes [`PROBE`] from its values.
pub(crate) fn with_chart(files: &[(&str, &str)]) -> Repo {
    let (metadata, template) = (chart_file("shop"), cart(PROBE_FROM_VALUES));
    let own = [("shop/Chart.yaml", &*metadata), ("shop/templates/cart.yaml", &template), ("shop/values.yaml", PROBE)];
    Repo::of_deployers(&[&own, files].concat())
}

/// A template of a Deployment `cart`. `pod` is on line 9, and `container` starts on line 14.
pub(crate) fn template(pod: &str, container: &str) -> String {
    let indented = String::from_iter(container.lines().map(|line| format!("          {line}\n")));
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: cart\nspec:\n  selector: {{matchLabels: {{app: cart}}}}\n  \
         template:\n    spec:\n      {pod}\n      containers:\n        - name: app\n          image: cart:1\n          \
         ports: [{{name: http, containerPort: 8080}}]\n{indented}"
    )
}

pub(crate) fn chart_file(name: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
}

/// A chart in `shop`, and an almost empty `prod.yaml`.
pub(crate) fn chart(helm: &str, template: &str, values: &str) -> Repo {
    let metadata = chart_file("shop");
    let files = [
        ("shop/Chart.yaml", &*metadata),
        ("shop/templates/cart.yaml", template),
        ("shop/values.yaml", values),
        ("prod.yaml", "# ours\n"),
    ];
    Repo::new(&files).with_tool(helm)
}
