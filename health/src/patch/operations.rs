//! Turns steps into a JSON patch (RFC 6902) for a repository. The pages and `probescope write` both use it.

pub use json_patch::PatchOperation;
use json_patch::{AddOperation, RemoveOperation, TestOperation};
use serde_json::Value;

use crate::model::tree::{self, Step};

pub(super) fn operation((path, value): Step) -> PatchOperation {
    let path = tree::pointer(&path);
    match value {
        Some(value) => PatchOperation::Add(AddOperation { path, value }),
        None => PatchOperation::Remove(RemoveOperation { path }),
    }
}

/// Returns a test for the name of each list item along `path`. A patch names an item by its index, so without the
/// test it would change the wrong item of a list that is in another order.
pub(super) fn name_tests<'a>(object: &'a Value, path: &'a [String]) -> impl Iterator<Item = TestOperation> + 'a {
    let items = (1..path.len()).filter(|depth| tree::at(object, &path[..depth - 1]).is_array());
    items.filter_map(|depth| {
        let name = tree::child(&path[..depth], "name");
        Some(TestOperation { path: tree::pointer(&name), value: tree::get(object, &name)?.clone() })
    })
}

/// Returns the patch that makes `steps` in `object`.
pub fn operations(object: &Value, steps: &[Step]) -> Vec<PatchOperation> {
    let mut object = object.clone();
    let mut operations = Vec::new();
    for (path, value) in steps {
        for test in name_tests(&object, path).map(PatchOperation::Test) {
            if !operations.contains(&test) {
                operations.push(test);
            }
        }
        // An operation cannot add a value below a map that is absent.
        let absent = (1..path.len()).find(|depth| tree::at(&object, &path[..*depth]).is_null());
        let (present, rest) = path.split_at(absent.unwrap_or(path.len()));
        operations.push(operation((present.to_vec(), value.clone().map(|value| tree::nested(rest, value)))));
        tree::apply(&mut object, path, value.as_ref());
    }
    operations
}
