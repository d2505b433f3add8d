//! Which declarations lead, through the names that they use, to something about work-groups.

use super::built_ins;
use crate::tokens::lexer::{Kind, Token};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

/// A variable may have the name of a function, and that is no call.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Plain(Cow<'a, str>),
    Called(Cow<'a, str>),
}

/// A declaration, or one definition of a macro.
#[derive(Default)]
pub struct Node<'a> {
    pub provides: Vec<Name<'a>>,
    pub uses: Vec<Name<'a>>,
    pub has_body: bool,
    pub is_macro: bool,
    /// Whether it can be reached without being named.
    pub is_used_by_all: bool,
}

#[derive(Default)]
pub struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    /// For each name, the indices of the nodes that use it.
    users: HashMap<Name<'a>, Vec<usize>>,
}

impl Name<'_> {
    fn is_about_groups(&self) -> bool {
        match self {
            // A macro that is not expanded could paste any name together.
            Self::Plain(name) => built_ins::is_keyword(name) || name == "##",
            Self::Called(name) => built_ins::is_function(name),
        }
    }
}

impl<'a> Graph<'a> {
    pub fn add(&mut self, mut node: Node<'a>) {
        let index = self.nodes.len();
        for name in std::mem::take(&mut node.uses) {
            let users = self.users.entry(name).or_default();
            if users.last() != Some(&index) {
                users.push(index);
            }
        }
        self.nodes.push(node);
    }

    pub fn add_macro(&mut self, name: Name<'a>, body: &[Token<'a>]) {
        let mut uses = Vec::new();
        for token in body {
            if token.kind == Kind::Name || token.is("##") {
                uses.push(Name::Plain(token.text.clone()));
                uses.push(Name::Called(token.text.clone()));
            }
        }
        self.add(Node {
            provides: vec![name],
            uses,
            is_macro: true,
            ..Node::default()
        });
    }

    pub fn use_everywhere(&mut self, name: Cow<'a, str>) {
        self.add(Node {
            uses: vec![Name::Plain(name.clone()), Name::Called(name)],
            is_used_by_all: true,
            ..Node::default()
        });
    }

    /// Whether any declaration depends on its group, and the functions that do not.
    pub fn solve(&self) -> (bool, HashSet<String>) {
        let mut pending = Vec::from_iter(self.users.keys().filter(|name| name.is_about_groups()));
        let mut dependent = HashSet::new();
        let (mut is_reached, mut any_depends) = (vec![false; self.nodes.len()], false);
        while let Some(name) = pending.pop() {
            if !dependent.insert(name) {
                continue;
            }
            for &index in self.users.get(name).into_iter().flatten() {
                let node = &self.nodes[index];
                if node.is_used_by_all {
                    return (true, HashSet::new());
                }
                any_depends |= !node.is_macro;
                if !std::mem::replace(&mut is_reached[index], true) {
                    pending.extend(&node.provides);
                }
            }
        }
        let mut independent = HashSet::new();
        for node in self.nodes.iter().filter(|node| node.has_body) {
            for name in node
                .provides
                .iter()
                .filter(|name| !dependent.contains(name))
            {
                if let Name::Called(name) = name {
                    independent.insert(name.to_string());
                }
            }
        }
        (any_depends, independent)
    }
}
