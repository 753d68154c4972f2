//! Functions, scopes, and the variables in them.

use super::{DebugBuilder, DebugNode};
use crate::ir::{
    Attachment, AttachmentKind, DebugFlags, Field, Function, Global, Module, Node, NodeKind, SubprogramFlags, Tables,
    dwarf,
};

/// Where something is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The scope around it; `None` at the top level.
    pub scope: Option<Node>,
    /// The `DIFile`.
    pub file: Node,
    /// The line, from 1.
    pub line: u32,
}

impl Site {
    /// The same line, within a scope.
    #[must_use]
    pub fn inside(self, scope: Node) -> Self {
        Self { scope: Some(scope), ..self }
    }
}

/// A function as its source has it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Subprogram<'a> {
    /// Its name in the source.
    pub name: &'a str,
    /// Where it is declared.
    pub site: Site,
    /// From [`DebugBuilder::function_type`].
    pub ty: Node,
    /// The line where its body begins.
    pub body_line: u32,
    /// Its `flags:`.
    pub flags: DebugFlags,
    /// Its `spFlags:`, beyond those that follow from the function and the unit.
    pub subprogram_flags: SubprogramFlags,
    /// For the definition of a method, its [declaration](DebugBuilder::declare_function).
    pub declaration: Option<Node>,
}

impl<'a> Subprogram<'a> {
    /// A function with a prototype, whose body begins on the line of its declaration.
    pub fn new(name: &'a str, site: Site, ty: Node) -> Self {
        let (flags, subprogram_flags) = (DebugFlags::PROTOTYPED, SubprogramFlags::empty());
        Self { name, site, ty, body_line: site.line, flags, subprogram_flags, declaration: None }
    }
}

/// A global's symbol, unless that is its name in the source.
fn linkage_name(module: &Module, global: Global, name: &str) -> Vec<u8> {
    Some(module.global_name(global)).filter(|&symbol| symbol != name.as_bytes()).unwrap_or_default().to_vec()
}

impl DebugBuilder {
    /// A line of the unit's file, at the top level.
    pub fn site(&self, line: u32) -> Site {
        Site { scope: None, file: self.file, line }
    }

    /// Describes a function that has or will get a body, and returns its scope. The linkage should be set by now.
    #[doc(alias = "createFunction", alias = "create_function", alias = "setSubprogram")]
    #[track_caller]
    pub fn define_function(&self, module: &mut Module, function: Function, mut source: Subprogram<'_>) -> Node {
        source.subprogram_flags |= SubprogramFlags::DEFINITION;
        source.subprogram_flags.set(SubprogramFlags::LOCAL_TO_UNIT, module.global(function).linkage.is_local());
        let symbol = linkage_name(module, function.into(), source.name);
        let node = self.subprogram(module, &source, &symbol).distinct().node(Field::Unit, self.unit).finish();
        module.set_global_attachment(function, AttachmentKind::DBG, Some(node));
        node
    }

    /// Describes a function without its code, such as a method among a type's members. `symbol` may be empty.
    #[doc(alias = "createMethod")]
    #[track_caller]
    pub fn declare_function(&self, tables: &mut Tables, source: Subprogram<'_>, symbol: &str) -> Node {
        self.subprogram(tables, &source, symbol.as_bytes()).finish()
    }

    #[track_caller]
    fn subprogram<'t>(&self, tables: &'t mut Tables, source: &Subprogram<'_>, symbol: &[u8]) -> DebugNode<'t> {
        let optimized = if self.optimized { SubprogramFlags::OPTIMIZED } else { SubprogramFlags::empty() };
        let node = tables.debug_node(NodeKind::Subprogram).string(Field::Name, source.name);
        node.string(Field::LinkageName, symbol)
            .site(source.site.inside(source.site.scope.unwrap_or(source.site.file)))
            .node(Field::Type, source.ty)
            .number(Field::ScopeLine, source.body_line)
            .number(Field::Flags, source.flags.bits())
            .number(Field::SpFlags, (source.subprogram_flags | optimized).bits())
            .node(Field::Declaration, source.declaration)
    }

    /// A scope within a function, which begins at this column of the site's line.
    #[doc(alias = "createLexicalBlock", alias = "create_lexical_block")]
    #[track_caller]
    pub fn lexical_block(&self, tables: &mut Tables, site: Site, column: u32) -> Node {
        enclosing_subprogram(tables, site);
        let column = u16::try_from(column).unwrap_or(0);
        tables.debug_node(NodeKind::LexicalBlock).distinct().site(site).number(Field::Column, column).finish()
    }

    /// The part of a function's scope whose text is in another file.
    #[doc(alias = "createLexicalBlockFile")]
    #[track_caller]
    pub fn scope_in_file(&self, tables: &mut Tables, scope: Node, file: Node) -> Node {
        tables.debug_node(NodeKind::LexicalBlockFile).node(Field::Scope, scope).node(Field::File, file).finish()
    }

    /// A namespace, within another scope or at the top level. Its name may be empty.
    #[doc(alias = "createNameSpace", alias = "create_namespace")]
    #[track_caller]
    pub fn namespace(&self, tables: &mut Tables, name: &str, scope: Option<Node>) -> Node {
        tables.debug_node(NodeKind::Namespace).string(Field::Name, name).node(Field::Scope, scope).finish()
    }

    /// Makes a declaration, or all that is in a namespace or module, visible at a site.
    #[doc(alias = "createImportedModule", alias = "createImportedDeclaration")]
    #[track_caller]
    pub fn import(&mut self, tables: &mut Tables, entity: Node, site: Site) -> Node {
        let whole = matches!(tables.node(entity).kind(), NodeKind::Namespace | NodeKind::Module);
        let tag = if whole { dwarf::DW_TAG_imported_module } else { dwarf::DW_TAG_imported_declaration };
        let node = tables.debug_node(NodeKind::ImportedEntity).number(Field::Tag, tag);
        let node = node.site(site.inside(site.scope.unwrap_or(self.unit))).node(Field::Entity, entity).finish();
        match subprogram_of(tables, site) {
            Some(subprogram) => self.list(subprogram, Field::RetainedNodes, node),
            None => self.list(self.unit, Field::Imports, node),
        }
        node
    }

    /// A local variable, for [`dbg_declare`](crate::Builder::dbg_declare) and its kin. Panics unless the site is inside
    /// a function's scope.
    #[doc(alias = "createAutoVariable", alias = "create_auto_variable")]
    #[track_caller]
    pub fn local(&mut self, tables: &mut Tables, name: &str, site: Site, ty: Node) -> Node {
        self.local_variable(tables, name, 0, site, ty)
    }

    /// As [`local`](Self::local), for the parameter at this position, from 1. Panics on 0.
    #[doc(alias = "createParameterVariable", alias = "create_parameter_variable")]
    #[track_caller]
    pub fn parameter(&mut self, tables: &mut Tables, name: &str, position: u16, site: Site, ty: Node) -> Node {
        assert!(position > 0, "the positions of parameters begin at 1");
        self.local_variable(tables, name, position, site, ty)
    }

    #[track_caller]
    fn local_variable(&mut self, tables: &mut Tables, name: &str, position: u16, site: Site, ty: Node) -> Node {
        let node = tables.debug_node(NodeKind::LocalVariable).string(Field::Name, name).number(Field::Arg, position);
        let node = node.site(site).node(Field::Type, ty).finish();
        self.keep_local(tables, site, node)
    }

    /// A label, for [`dbg_label`](crate::Builder::dbg_label). Panics unless the site is inside a function's scope.
    #[doc(alias = "createLabel")]
    #[track_caller]
    pub fn label(&mut self, tables: &mut Tables, name: &str, site: Site) -> Node {
        let node = tables.debug_node(NodeKind::Label).string(Field::Name, name).site(site).finish();
        self.keep_local(tables, site, node)
    }

    #[track_caller]
    fn keep_local(&mut self, tables: &Tables, site: Site, node: Node) -> Node {
        let subprogram = enclosing_subprogram(tables, site);
        if self.optimized {
            self.list(subprogram, Field::RetainedNodes, node);
        }
        node
    }

    /// Describes a global variable, and returns its `DIGlobalVariableExpression`. The linkage should be set by now.
    #[doc(alias = "createGlobalVariableExpression", alias = "create_global_variable_expression")]
    #[track_caller]
    pub fn global_variable(&mut self, module: &mut Module, global: Global, name: &str, site: Site, ty: Node) -> Node {
        let (symbol, is_local) = (linkage_name(module, global, name), module.global(global).linkage.is_local());
        let is_definition = !module.is_declaration(global);
        let variable = module.debug_node(NodeKind::GlobalVariable).distinct().string(Field::Name, name);
        let variable = variable
            .string(Field::LinkageName, symbol)
            .site(site.inside(site.scope.unwrap_or(self.unit)))
            .node(Field::Type, ty)
            .number(Field::IsLocal, is_local)
            .number(Field::IsDefinition, is_definition)
            .finish();
        let expression = module.di_expression(&[]);
        let node = module.debug_node(NodeKind::GlobalVariableExpression);
        let node = node.node(Field::Var, variable).node(Field::Expr, expression).finish();
        let mut all = module.attachments(module.global(global).attachments).to_vec();
        all.push(Attachment { kind: AttachmentKind::DBG, node });
        module.global_mut(global).attachments = module.attachment_list(&all);
        self.list(self.unit, Field::Globals, node);
        node
    }
}

fn subprogram_of(tables: &Tables, site: Site) -> Option<Node> {
    let mut scope = tables.node(site.scope?);
    while matches!(scope.kind(), NodeKind::LexicalBlock | NodeKind::LexicalBlockFile) {
        scope = scope.child(Field::Scope)?;
    }
    (scope.kind() == NodeKind::Subprogram).then(|| scope.id())
}

#[track_caller]
fn enclosing_subprogram(tables: &Tables, site: Site) -> Node {
    subprogram_of(tables, site).expect("the site must be inside a function's scope")
}
