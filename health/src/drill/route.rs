//! Finds out from the cluster's Services, Ingresses and routes whether the URL of a drill leads to the workload.

use serde_json::Value;

use crate::text::reader::items;
use crate::text::words;

/// Where the requests of a drill go.
#[derive(Clone, Debug)]
pub struct Address {
    /// The host of the URL, in lower case.
    pub host: String,
    /// The addresses that `host` resolves to.
    pub resolved: Vec<String>,
    pub port: u16,
    /// The `Host` header, in lower case and without a port.
    pub virtual_host: String,
    pub path: String,
}

/// The objects that lead to pods. A list is empty if it cannot be read.
#[derive(Clone, Debug, Default)]
pub struct Routing {
    pub services: Vec<Value>,
    pub ingresses: Vec<Value>,
    pub http_routes: Vec<Value>,
    pub openshift_routes: Vec<Value>,
    /// The addresses of the nodes that run the workload.
    pub nodes: Vec<String>,
    /// The addresses of the workload's own pods.
    pub pods: Vec<String>,
}

/// Each sentence says what shows it.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Route {
    Leads(String),
    Elsewhere(String),
    Unknown,
}

/// One rule of an Ingress or a route that matches the address.
struct Match {
    /// The name of the object, such as "Ingress shop/web".
    through: String,
    /// The namespace and the name of each Service behind the rule. The list is empty if the rule may not apply.
    services: Vec<(String, String)>,
    /// The highest rank wins: that of the host first, and then that of the path.
    rank: (usize, usize),
}

/// `own` holds the names of the Services in `namespace` that select the workload.
pub fn trace(address: &Address, routing: &Routing, namespace: &str, own: &[String]) -> Route {
    if address.is_any_of(routing.pods.iter().map(String::as_str)) {
        return Route::Elsewhere("The URL is the address of one pod, and not that of a Service.".to_owned());
    }
    let is_own = |(its_namespace, name): &(String, String)| its_namespace == namespace && own.contains(name);
    let services = routing.services.iter().filter(|service| address.is_of_service(service, routing, namespace));
    let direct: Vec<(String, String)> = services.map(identity).collect();
    if let Some(service) = direct.iter().find(|service| is_own(service)) {
        return Route::Leads(format!("The URL is the address of Service {}.", named(service)));
    }
    let mut matches: Vec<Match> = (routing.ingresses.iter().flat_map(|ingress| of_ingress(ingress, address)))
        .chain(routing.http_routes.iter().flat_map(|route| of_http_route(route, address)))
        .chain(routing.openshift_routes.iter().filter_map(|route| of_openshift_route(route, address)))
        .collect();
    let best = matches.iter().map(|found| found.rank).max();
    matches.retain(|found| Some(found.rank) == best);
    let says = |found: &Match, service| format!("{} sends the URL to Service {}.", found.through, named(service));
    if matches.iter().any(|found| found.services.is_empty()) {
        return Route::Unknown;
    }
    let behind = || matches.iter().flat_map(|found| found.services.iter().map(move |service| (found, service)));
    match (behind().find(|(_, service)| is_own(service)), behind().next(), direct.first()) {
        (Some((found, service)), ..) => Route::Leads(says(found, service)),
        (None, Some((found, service)), _) => Route::Elsewhere(says(found, service)),
        // A balancer's address is usually that of an ingress controller, whose rules may be of a kind that is not read.
        (None, None, Some(service)) if !is_entry_point(routing, service) => {
            Route::Elsewhere(format!("The URL is the address of Service {}.", named(service)))
        }
        _ => Route::Unknown,
    }
}

impl Address {
    fn is_any_of<'a>(&self, mut addresses: impl Iterator<Item = &'a str>) -> bool {
        addresses.any(|address| address == self.host || self.resolved.iter().any(|own| own == address))
    }

    fn is_of_service(&self, service: &Value, routing: &Routing, own_namespace: &str) -> bool {
        let spec = &service["spec"];
        let has_port = |key: &str| items(&spec["ports"]).any(|port| port[key] == self.port);
        let (namespace, name) = identity(service);
        let labels: Vec<&str> = self.host.split('.').collect();
        // A short name depends on where the drill runs, so it counts only if its address is not known.
        let is_named = match labels[..] {
            [first, second, "svc", ..] => first == name && second == namespace,
            [first, second] => self.resolved.is_empty() && first == name && second == namespace,
            [first] => self.resolved.is_empty() && first == name && namespace == own_namespace,
            _ => false,
        };
        let own = texts(&spec["clusterIPs"]).chain(spec["clusterIP"].as_str()).chain(texts(&spec["externalIPs"]));
        (has_port("port") && (is_named || self.is_any_of(own.chain(balancer_addresses(service)))))
            || (has_port("nodePort") && self.is_any_of(routing.nodes.iter().map(String::as_str)))
    }

    /// Returns how exactly `pattern` names the host, or `None` if it does not.
    fn host_rank(&self, pattern: &str) -> Option<usize> {
        match pattern.strip_prefix('*') {
            Some(suffix) => self.virtual_host.ends_with(suffix).then_some(suffix.len()),
            None => (pattern == self.virtual_host).then_some(usize::MAX),
        }
    }

    /// Returns how exactly a path of this type matches, or `None` if it does not.
    fn path_rank(&self, path: &str, is_exact: bool) -> Option<usize> {
        if is_exact {
            return (self.path == path).then_some(usize::MAX);
        }
        let prefix = path.trim_end_matches('/');
        let rest = self.path.strip_prefix(prefix)?;
        (rest.is_empty() || rest.starts_with('/')).then_some(prefix.len())
    }
}

fn of_ingress(ingress: &Value, address: &Address) -> Vec<Match> {
    let (namespace, _) = identity(ingress);
    let published: Vec<&str> = balancer_addresses(ingress).collect();
    let is_at_address = address.is_any_of(published.iter().copied());
    // The same manifest runs in other clusters too, so a host name alone does not show that this one is meant.
    let is_at_other_address =
        !is_at_address && !published.is_empty() && published.iter().all(|own| own.parse::<std::net::IpAddr>().is_ok());
    let found = |backend: &Value, rank, is_certain: bool| {
        let name = backend["service"]["name"].as_str().filter(|_| is_certain && !is_at_other_address);
        let services = Vec::from_iter(name.map(|name| (namespace.clone(), name.to_owned())));
        Match { through: format!("Ingress {}", named(&identity(ingress))), services, rank }
    };
    let mut matches = Vec::new();
    for rule in items(&ingress["spec"]["rules"]) {
        let host_rank = rule["host"].as_str().map_or(is_at_address.then_some(1), |host| address.host_rank(host));
        let Some(host_rank) = host_rank else { continue };
        for entry in items(&rule["http"]["paths"]) {
            let path = entry["path"].as_str().unwrap_or("/");
            // A controller may read the path as a pattern, of which only the plain start can be compared here.
            let plain = path.split(['*', '(', '[', '.', '$', '^']).next().unwrap_or_default();
            let is_pattern = plain != path && entry["pathType"] != "Exact" && entry["pathType"] != "Prefix";
            let rank = match is_pattern {
                true => address.path.starts_with(plain.trim_end_matches('/')).then_some(path.len()),
                false => address.path_rank(path, entry["pathType"] == "Exact"),
            };
            matches.extend(rank.map(|rank| found(&entry["backend"], (host_rank, rank), !is_pattern)));
        }
    }
    let fallback = &ingress["spec"]["defaultBackend"];
    matches.extend((is_at_address && fallback.is_object()).then(|| found(fallback, (0, 0), true)));
    matches
}

fn of_http_route(route: &Value, address: &Address) -> Vec<Match> {
    let (namespace, _) = identity(route);
    let Some(host_rank) = texts(&route["spec"]["hostnames"]).filter_map(|host| address.host_rank(host)).max() else {
        return Vec::new();
    };
    let any_path = [Value::Null];
    let mut matches = Vec::new();
    for rule in items(&route["spec"]["rules"]) {
        let service = |backend: &Value| {
            let is_service = backend["kind"].as_str().is_none_or(|kind| kind == "Service") && backend["weight"] != 0;
            let name = backend["name"].as_str().filter(|_| is_service)?;
            Some((backend["namespace"].as_str().unwrap_or(&namespace).to_owned(), name.to_owned()))
        };
        let conditions = rule["matches"].as_array().filter(|all| !all.is_empty()).map_or(&any_path[..], Vec::as_slice);
        for condition in
            conditions.iter().filter(|condition| condition["method"].as_str().is_none_or(|verb| verb == "GET"))
        {
            let path = &condition["path"];
            let is_pattern = path["type"] == "RegularExpression";
            let is_certain = !is_pattern && condition["headers"].is_null() && condition["queryParams"].is_null();
            let rank = match is_pattern {
                true => Some(usize::MAX - 1),
                false => address.path_rank(path["value"].as_str().unwrap_or("/"), path["type"] == "Exact"),
            };
            matches.extend(rank.map(|rank| Match {
                through: format!("HTTPRoute {}", named(&identity(route))),
                services: items(&rule["backendRefs"]).filter(|_| is_certain).filter_map(service).collect(),
                rank: (host_rank, rank),
            }));
        }
    }
    matches
}

fn of_openshift_route(route: &Value, address: &Address) -> Option<Match> {
    let spec = &route["spec"];
    let rank =
        (address.host_rank(spec["host"].as_str()?)?, address.path_rank(spec["path"].as_str().unwrap_or("/"), false)?);
    let backends =
        [&spec["to"]].into_iter().chain(items(&spec["alternateBackends"])).filter(|backend| backend["weight"] != 0);
    let services = backends.filter_map(|backend| Some((identity(route).0, backend["name"].as_str()?.to_owned())));
    Some(Match { through: format!("Route {}", named(&identity(route))), services: services.collect(), rank })
}

/// Returns whether the Service is one through which requests enter the cluster on their way to other Services.
fn is_entry_point(routing: &Routing, service: &(String, String)) -> bool {
    const WORDS: [&str; 7] = ["ingress", "gateway", "traefik", "envoy", "router", "kong", "proxy"];
    let found = routing.services.iter().find(|known| identity(known) == *service);
    let selects_pods = found.is_some_and(|found| found["spec"]["selector"].is_object());
    !selects_pods || WORDS.iter().any(|word| service.1.contains(word))
}

fn balancer_addresses(object: &Value) -> impl Iterator<Item = &str> {
    items(&object["status"]["loadBalancer"]["ingress"])
        .filter_map(|entry| entry["ip"].as_str().or(entry["hostname"].as_str()))
}

fn identity(object: &Value) -> (String, String) {
    let text = |key: &str| object["metadata"][key].as_str().unwrap_or_default().to_owned();
    (text("namespace"), text("name"))
}

fn named((namespace, name): &(String, String)) -> String {
    words::code(&format!("{namespace}/{name}"))
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}
