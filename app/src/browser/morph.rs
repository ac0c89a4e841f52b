//! Changes a region in place, so that scroll, focus, selection and open disclosures all stay.

use std::collections::HashSet;

use leptos::prelude::document;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, FocusOptions, HtmlElement, HtmlTemplateElement, Node};

use super::nodes;

/// Marks a placeholder for an element that has not changed.
const KEEP: &str = "data-keep";

/// `html` is one element, which takes the place of the page's element with the same id.
pub(super) fn region(html: &str) -> Result<(), JsValue> {
    let template: HtmlTemplateElement = document().create_element("template")?.unchecked_into();
    template.set_inner_html(html);
    let Some(wanted) = template.content().first_element_child() else { return Ok(()) };
    let Some(shown) = document().get_element_by_id(&wanted.id()) else { return Ok(()) };
    let focused = document().active_element().and_then(|element| element.dyn_into::<HtmlElement>().ok());
    element(&shown, &wanted)?;
    // Moving a row takes the focus from it.
    if let Some(focused) =
        focused.filter(|element| element.is_connected() && document().active_element().as_ref() != Some(element))
    {
        let options = FocusOptions::new();
        options.set_prevent_scroll(true);
        focused.focus_with_options(&options)?;
    }
    Ok(())
}

fn element(shown: &Element, wanted: &Element) -> Result<(), JsValue> {
    if wanted.has_attribute(KEEP) || shown.is_equal_node(Some(wanted)) {
        return Ok(());
    }
    let names = shown.get_attribute_names().concat(&wanted.get_attribute_names());
    // The user opens and closes disclosures, so an update leaves `open` alone.
    for name in names.iter().filter_map(|name| name.as_string()).filter(|name| name != "open") {
        match wanted.get_attribute(&name) {
            Some(value) if shown.get_attribute(&name).as_ref() != Some(&value) => shown.set_attribute(&name, &value)?,
            Some(_) => {}
            None => shown.remove_attribute(&name)?,
        }
    }
    children(shown, wanted)
}

fn children(parent: &Element, wanted_parent: &Element) -> Result<(), JsValue> {
    let wanted_nodes: Vec<Node> = nodes(&wanted_parent.child_nodes());
    let wanted_ids: HashSet<String> = wanted_nodes.iter().filter_map(id).collect();
    let mut keyed = Vec::new();
    let mut plain = Vec::new();
    for node in nodes::<Node>(&parent.child_nodes()) {
        match id(&node) {
            Some(id) if wanted_ids.contains(&id) => keyed.push((id, node)),
            Some(_) => _ = parent.remove_child(&node)?,
            None => plain.push(node),
        }
    }
    let mut next = parent.first_child();
    for wanted in wanted_nodes {
        let counterpart = match id(&wanted) {
            Some(wanted_id) => keyed.iter().find(|(id, _)| *id == wanted_id).map(|(_, node)| node.clone()),
            None => {
                plain.iter().position(|node| node.node_name() == wanted.node_name()).map(|index| plain.remove(index))
            }
        };
        match (counterpart.as_ref().and_then(Node::dyn_ref), wanted.dyn_ref(), &counterpart) {
            (Some(shown), Some(wanted), _) => element(shown, wanted)?,
            (.., Some(text)) if text.node_value() != wanted.node_value() => {
                text.set_node_value(wanted.node_value().as_deref())
            }
            _ => {}
        }
        let node = counterpart.unwrap_or(wanted);
        if next.as_ref() == Some(&node) {
            next = node.next_sibling();
        } else {
            parent.insert_before(&node, next.as_ref())?;
        }
    }
    plain.iter().try_for_each(|leftover| parent.remove_child(leftover).map(drop))
}

fn id(node: &Node) -> Option<String> {
    node.dyn_ref::<Element>().map(Element::id).filter(|id| !id.is_empty())
}
