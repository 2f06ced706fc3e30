//! The objects of a Java stream once it has been read, and how to get at their fields.

use super::super::error::{FormatError, Result, within};
use super::super::input::text;

/// One serialized object and everything that it refers to.
pub struct Graph<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    pub(super) classes: Vec<Class<'a>>,
    pub(super) root: Value,
}

#[derive(Clone, Copy)]
pub(super) enum Value {
    Null,
    /// A boolean, an int or a long.
    Number(i64),
    /// A primitive of a type that no reader asks for.
    Skipped,
    Node(usize),
}

pub(super) enum Node<'a> {
    /// The fields of every class in the lineage, then the objects that a `writeObject` added: a
    /// collection's elements.
    Object {
        class: usize,
        fields: Vec<Value>,
        elements: Vec<usize>,
    },
    Array(Vec<usize>),
    /// An array of primitives.
    Bytes(&'a [u8]),
    Text(&'a [u8]),
    Descriptor(usize),
    /// An enum constant or a `java.lang.Class`.
    Opaque,
}

pub(super) struct Class<'a> {
    pub(super) name: &'a str,
    pub(super) serial_version: i64,
    pub(super) flags: u8,
    /// Type code and name.
    pub(super) fields: Vec<(u8, &'a [u8])>,
    /// From the topmost serializable superclass down to this class: the order in which their data
    /// is written.
    pub(super) lineage: Vec<usize>,
}

impl Graph<'_> {
    /// The object that was serialized.
    pub fn root(&self) -> Result<Item<'_>> {
        self.item(self.root)
            .ok_or(FormatError::Malformed("it holds no object"))
    }

    fn item(&self, value: Value) -> Option<Item<'_>> {
        let Value::Node(index) = value else {
            return None;
        };
        Some(Item {
            graph: self,
            node: self.nodes.get(index)?,
            index,
        })
    }
}

/// An object, array or string in a [`Graph`].
#[derive(Clone, Copy)]
pub struct Item<'g> {
    graph: &'g Graph<'g>,
    node: &'g Node<'g>,
    index: usize,
}

const MISSING_FIELD: FormatError =
    FormatError::Malformed("an object lacks a field that Flink always writes");

impl<'g> Item<'g> {
    fn class(self) -> Option<&'g Class<'g>> {
        let Node::Object { class, .. } = self.node else {
            return None;
        };
        self.graph.classes.get(*class)
    }

    /// `None` for what is not an ordinary object.
    pub fn class_name(self) -> Option<&'g str> {
        self.class().map(|class| class.name)
    }

    pub fn serial_version(self) -> Option<i64> {
        self.class().map(|class| class.serial_version)
    }

    fn value(self, name: &str) -> Option<Value> {
        let Node::Object { fields, .. } = self.node else {
            return None;
        };
        let lineage = self
            .class()?
            .lineage
            .iter()
            .filter_map(|class| self.graph.classes.get(*class));
        let position = lineage
            .flat_map(|class| &class.fields)
            .position(|(_, field)| *field == name.as_bytes())?;
        fields.get(position).copied()
    }

    /// What a field refers to; `None` if it is null or the class has no such field.
    pub fn optional(self, name: &str) -> Option<Item<'g>> {
        self.graph.item(self.value(name)?)
    }

    /// What a field refers to, for a field that Flink always sets.
    pub fn field(self, name: &str) -> Result<Item<'g>> {
        self.optional(name).ok_or(MISSING_FIELD)
    }

    /// The value of a boolean, int or long field.
    pub fn number(self, name: &str) -> Result<i64> {
        match self.value(name) {
            Some(Value::Number(number)) => Ok(number),
            _ => Err(MISSING_FIELD),
        }
    }

    /// A number that is never negative.
    pub fn size<T: TryFrom<u64>>(self, name: &str) -> Result<T> {
        let size = u64::try_from(self.number(name)?)
            .ok()
            .and_then(|size| T::try_from(size).ok());
        size.ok_or(FormatError::Malformed("a size or id is out of range"))
    }

    /// The contents of a string.
    pub fn text(self) -> Result<String> {
        let Node::Text(bytes) = self.node else {
            return Err(MISSING_FIELD);
        };
        within(bytes.len(), u16::MAX.into(), "bytes in one name")?;
        text(bytes)
    }

    /// The contents of an array of primitives.
    pub fn bytes(self) -> Result<&'g [u8]> {
        let Node::Bytes(bytes) = self.node else {
            return Err(MISSING_FIELD);
        };
        Ok(bytes)
    }

    /// Flink's 128-bit ids, as it prints them.
    pub fn id(self) -> Result<String> {
        Ok(format!(
            "{:016x}{:016x}",
            self.number("lowerPart")?,
            self.number("upperPart")?
        ))
    }

    fn children(self) -> impl Iterator<Item = Item<'g>> {
        let (fields, elements): (&[Value], &[usize]) = match self.node {
            Node::Object {
                fields, elements, ..
            } => (fields, elements),
            Node::Array(elements) => (&[], elements),
            _ => (&[], &[]),
        };
        let values = fields
            .iter()
            .copied()
            .chain(elements.iter().copied().map(Value::Node));
        values.filter_map(move |value| self.graph.item(value))
    }

    /// This item and all that it leads to, each once and depth first. So the handles that belong to
    /// an operator follow it, and come before the next operator.
    pub fn walk(self) -> impl Iterator<Item = Item<'g>> {
        let mut seen = vec![false; self.graph.nodes.len()];
        let mut first_visit = move |index: usize| {
            seen.get_mut(index)
                .is_some_and(|seen| !std::mem::replace(seen, true))
        };
        first_visit(self.index);
        let mut waiting = vec![self.index];
        std::iter::from_fn(move || {
            let item = self.graph.item(Value::Node(waiting.pop()?))?;
            waiting.extend(
                item.children()
                    .map(|child| child.index)
                    .filter(|index| first_visit(*index)),
            );
            Some(item)
        })
    }
}
