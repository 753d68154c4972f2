//! Alias scopes.

use crate::ir::{NodeRef, Tables, ensure, invalid};
use crate::verify::checker::{Checked, Checker, Mark};

impl Checker<'_> {
    #[inline]
    pub(in crate::verify) fn check_scope_list(&mut self, list: NodeRef<'_>) -> Checked {
        let tables: &Tables = self.module;
        self.nodes.once(list.id().index(), Mark::SCOPE_LIST, |marks| {
            list.fields().try_for_each(|scope| {
                let scope = scope.as_node().ok_or_else(|| invalid!("a scope must be a node"))?;
                marks.once(scope.index(), Mark::SCOPE, |_| check_scope(tables, tables.node(scope)))
            })
        })
    }
}

/// A scope or domain is itself or a string, `extra` more fields, and optionally a description.
fn is_named(tables: &Tables, node: NodeRef<'_>, extra: usize) -> bool {
    let is_string = |position| tables.as_string(node.field(position)).is_some();
    (node.field(0) == node.id().into() || is_string(0))
        && (node.len() == 1 + extra || (node.len() == 2 + extra && is_string(1 + extra)))
}

fn check_scope(tables: &Tables, scope: NodeRef<'_>) -> Checked {
    ensure!(is_named(tables, scope, 1), "a scope must hold itself or a name, a domain, and at most a description");
    let has_domain = tables.as_node(scope.field(1)).is_some_and(|domain| is_named(tables, domain, 0));
    ensure!(has_domain, "a domain must be a node that holds itself or a name, and at most a description");
    Ok(())
}
