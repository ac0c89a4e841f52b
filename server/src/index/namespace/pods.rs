//! Stores the pods of one namespace. Pods make up most of the index and are seldom read, so each is packed into a few
//! bytes.
//!
//! Reading a pod unpacks a copy, which lives until [`Pods::repack`].

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use health::{Pod, PodMemory, Template};
use parking_lot::Mutex;
use serde::Serialize;

use crate::index::{ListGeneration, Node};

#[derive(Default)]
pub(crate) struct Pods {
    by_name: HashMap<Arc<str>, Box<Packed>>,
    unpacked: Mutex<Vec<Arc<str>>>,
    /// The end of each pod's address, in order. An address outside the cluster is looked for in every namespace, so
    /// this spares a visit to every pod. It is built when it is first needed after a change.
    address_tails: OnceLock<Box<[u32]>>,
}

pub(crate) struct Tracked {
    pub(crate) pod: Pod,
    pub(crate) memory: PodMemory,
}

struct Packed {
    pod: Box<[u8]>,
    /// The memory is packed separately from the pod, because each reading of the counters changes it.
    memory: Box<[u8]>,
    template: Arc<Template>,
    /// The pod's node. It is set while a kubelet runs the pod's probes.
    probed_node: Option<Arc<Node>>,
    generation: ListGeneration,
    /// The end of the pod's address, so that a search by address unpacks few pods.
    address_tail: u32,
    copy: OnceLock<Box<Tracked>>,
}

impl Packed {
    fn unpack(&self, name: &str) -> Option<Tracked> {
        let pod =
            Pod { name: name.to_owned(), template: self.template.clone(), ..postcard::from_bytes(&self.pod).ok()? };
        Some(Tracked { pod, memory: postcard::from_bytes(&self.memory).ok()? })
    }
}

fn pack(value: &impl Serialize) -> Box<[u8]> {
    // The bytes are copied to an allocation of the exact size. Shrinking the buffer would fragment the heap.
    postcard::to_extend(value, Vec::with_capacity(512)).unwrap_or_default().as_slice().into()
}

fn tail(address: IpAddr) -> u32 {
    match address {
        IpAddr::V4(address) => address.to_bits(),
        IpAddr::V6(address) => address.to_bits() as u32,
    }
}

impl Pods {
    pub(crate) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(Arc::as_ref)
    }

    pub(crate) fn probed(&self) -> impl Iterator<Item = &str> {
        self.by_name.iter().filter(|(_, packed)| packed.probed_node.is_some()).map(|(name, _)| name.as_ref())
    }

    /// Returns the pod's shared name and its node, if a kubelet runs its probes.
    pub(crate) fn probed_node(&self, name: &str) -> Option<(&Arc<str>, &Node)> {
        let (name, packed) = self.by_name.get_key_value(name)?;
        Some((name, packed.probed_node.as_deref()?))
    }

    pub(crate) fn unseen_by(&self, generation: ListGeneration) -> impl Iterator<Item = &str> {
        self.by_name.iter().filter(move |(_, packed)| packed.generation < generation).map(|(name, _)| name.as_ref())
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Tracked> {
        let (name, packed) = self.by_name.get_key_value(name)?;
        if packed.copy.get().is_none() && packed.copy.set(Box::new(packed.unpack(name)?)).is_ok() {
            self.unpacked.lock().push(name.clone());
        }
        packed.copy.get().map(Box::as_ref)
    }

    /// A pod that has finished still shows its address, which another pod may have by now.
    pub(crate) fn at(&self, address: IpAddr) -> Option<&Pod> {
        let tails = self.address_tails.get_or_init(|| {
            let mut tails: Box<[u32]> = self.by_name.values().map(|packed| packed.address_tail).collect();
            tails.sort_unstable();
            tails
        });
        tails.binary_search(&tail(address)).ok()?;
        let alike = self.by_name.iter().filter(|(_, packed)| packed.address_tail == tail(address));
        let pods = alike.filter_map(|(name, _)| Some(&self.get(name)?.pod));
        pods.filter(|pod| pod.address == Some(address)).find(|pod| pod.is_active())
    }

    pub(crate) fn repack(&mut self) {
        for name in std::mem::take(self.unpacked.get_mut()) {
            _ = self.by_name.get_mut(&name).map(|packed| packed.copy.take());
        }
    }

    /// If `pod` is stored and unchanged, this marks it as seen by `generation` and returns true.
    pub(crate) fn confirm(&mut self, pod: &Pod, generation: ListGeneration) -> bool {
        let known = self.by_name.get_mut(pod.name.as_str());
        known
            .filter(|stored| stored.template == pod.template && stored.pod == pack(pod))
            .map(|stored| stored.generation = generation)
            .is_some()
    }

    pub(crate) fn insert(
        &mut self,
        tracked: &Tracked,
        probed_node: Option<Arc<Node>>,
        generation: ListGeneration,
    ) -> Arc<str> {
        let name = Arc::<str>::from(tracked.pod.name.as_str());
        let template = tracked.pod.template.clone();
        let pod = pack(&tracked.pod);
        let memory = pack(&tracked.memory);
        let address_tail = tracked.pod.address.map_or(0, tail);
        let packed = Packed { pod, memory, template, probed_node, generation, address_tail, copy: OnceLock::new() };
        self.by_name.insert(name.clone(), Box::new(packed));
        self.address_tails.take();
        name
    }

    pub(crate) fn remove(&mut self, name: &str) -> Option<(Arc<str>, Tracked)> {
        let (name, packed) = self.by_name.remove_entry(name)?;
        let tracked = packed.unpack(&name)?;
        Some((name, tracked))
    }

    /// Changes a pod's memory. Returns the pod and the result of `change`.
    pub(crate) fn change_memory<T>(
        &mut self,
        name: &str,
        change: impl FnOnce(&Pod, &mut PodMemory) -> T,
    ) -> Option<(Pod, T)> {
        let packed = self.by_name.get_mut(name)?;
        let Tracked { pod, mut memory } = packed.unpack(name)?;
        let result = change(&pod, &mut memory);
        (packed.memory, packed.copy) = (pack(&memory), OnceLock::new());
        Some((pod, result))
    }
}
