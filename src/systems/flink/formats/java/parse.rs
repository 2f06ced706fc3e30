//! The stream grammar of Java's object serialization, with an explicit stack: a job graph nests
//! several levels for each of its vertices.

use super::super::error::{FormatError, Result, within};
use super::super::input::Input;
use super::graph::{Class, Graph, Node, Value};

/// Objects, fields and elements together. A state file takes about 18, so this admits some 400,000
/// files.
const MAX_VALUES: usize = 8_000_000;
const MAX_DEPTH: usize = 100_000;
const MAX_CLASSES: usize = 10_000;
const MAX_LINEAGE: usize = 32;
const MAX_FIELDS: usize = 512;

const HEADER: [u8; 4] = [0xac, 0xed, 0x00, 0x05];
const FIRST_HANDLE: u32 = 0x7e_0000;

const NULL: u8 = 0x70;
const REFERENCE: u8 = 0x71;
const DESCRIPTOR: u8 = 0x72;
const OBJECT: u8 = 0x73;
const STRING: u8 = 0x74;
const ARRAY: u8 = 0x75;
const CLASS: u8 = 0x76;
const BLOCK: u8 = 0x77;
const END_OF_BLOCKS: u8 = 0x78;
const RESET: u8 = 0x79;
const LONG_BLOCK: u8 = 0x7a;
const LONG_STRING: u8 = 0x7c;
const PROXY_DESCRIPTOR: u8 = 0x7d;
const ENUM: u8 = 0x7e;

const HAS_WRITE_METHOD: u8 = 0x01;
const SERIALIZABLE: u8 = 0x02;
const EXTERNALIZABLE: u8 = 0x04;
const WRITES_BLOCKS: u8 = 0x08;

const BAD_REFERENCE: FormatError = FormatError::Malformed("a reference leads nowhere");
const BAD_TYPE: FormatError = FormatError::Malformed("it has an invalid type code");

/// An object or array whose contents are still being read.
#[derive(Clone, Copy)]
enum Open {
    Array {
        node: usize,
        remaining: usize,
    },
    Object {
        node: usize,
        class: usize,
        level: usize,
        field: usize,
    },
}

struct Parser<'a> {
    input: Input<'a>,
    nodes: Vec<Node<'a>>,
    classes: Vec<Class<'a>>,
    open: Vec<Open>,
    values: usize,
}

impl<'a> Graph<'a> {
    /// Reads a stream that holds one object.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut input = Input::new(bytes)?;
        if input.take(HEADER.len())? != HEADER {
            return Err(FormatError::Malformed("it is not a serialized Java object"));
        }
        let mut parser = Parser {
            input,
            nodes: Vec::new(),
            classes: Vec::new(),
            open: Vec::new(),
            values: 0,
        };
        let code = parser.input.u8()?;
        let root = parser.begin(code)?;
        while let Some(open) = parser.open.pop() {
            parser.count_value()?;
            parser.advance(open)?;
            within(parser.open.len(), MAX_DEPTH, "levels of nesting")?;
        }
        Ok(Self {
            nodes: parser.nodes,
            classes: parser.classes,
            root,
        })
    }
}

impl<'a> Parser<'a> {
    fn count_value(&mut self) -> Result<()> {
        self.values += 1;
        within(self.values, MAX_VALUES, "values")
    }

    fn add(&mut self, node: Node<'a>) -> Result<usize> {
        self.count_value()?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    fn class(&self, index: usize) -> Result<&Class<'a>> {
        self.classes.get(index).ok_or(BAD_REFERENCE)
    }

    /// Reads the head of a value. Contents are left on the stack, above whatever holds the value.
    fn begin(&mut self, code: u8) -> Result<Value> {
        let node = match code {
            NULL => return Ok(Value::Null),
            REFERENCE | STRING | LONG_STRING => self.string(code)?,
            DESCRIPTOR | PROXY_DESCRIPTOR => {
                let node = self.nodes.len();
                self.descriptor(code)?;
                node
            }
            CLASS => {
                self.class_of_value()?;
                self.add(Node::Opaque)?
            }
            ENUM => {
                self.class_of_value()?;
                let node = self.add(Node::Opaque)?;
                let code = self.input.u8()?;
                self.string(code)?;
                node
            }
            ARRAY => self.begin_array()?,
            OBJECT => self.begin_object()?,
            RESET => {
                return Err(FormatError::Unsupported(
                    "a reset of the Java stream".into(),
                ));
            }
            _ => return Err(BAD_TYPE),
        };
        Ok(Value::Node(node))
    }

    fn reference(&mut self) -> Result<usize> {
        let index = self
            .input
            .u32()?
            .checked_sub(FIRST_HANDLE)
            .and_then(|index| usize::try_from(index).ok());
        index
            .filter(|index| *index < self.nodes.len())
            .ok_or(BAD_REFERENCE)
    }

    fn string(&mut self, code: u8) -> Result<usize> {
        let bytes = match code {
            REFERENCE => return self.reference(),
            STRING => self.input.utf()?,
            LONG_STRING => {
                let length =
                    usize::try_from(self.input.size()?).map_err(|_| FormatError::Truncated)?;
                self.input.take(length)?
            }
            _ => return Err(BAD_TYPE),
        };
        self.add(Node::Text(bytes))
    }

    fn begin_array(&mut self) -> Result<usize> {
        let class = self.class_of_value()?;
        let &[b'[', element, ..] = self.class(class)?.name.as_bytes() else {
            return Err(BAD_TYPE);
        };
        if let Some(width) = primitive_width(element) {
            let bytes = self.input.counted(width)?;
            return self.add(Node::Bytes(bytes));
        }
        let remaining = self.input.count()?;
        let node = self.add(Node::Array(Vec::new()))?;
        self.open.push(Open::Array { node, remaining });
        Ok(node)
    }

    fn begin_object(&mut self) -> Result<usize> {
        let class = self.class_of_value()?;
        let described = self.class(class)?;
        // An externalizable class writes for its superclasses too.
        let level = match (
            described.flags & EXTERNALIZABLE,
            described.flags & WRITES_BLOCKS,
        ) {
            (0, _) => 0,
            (_, 0) => {
                return Err(FormatError::Unsupported(
                    "Java's first serialization protocol".into(),
                ));
            }
            _ => described.lineage.len().saturating_sub(1),
        };
        let node = self.add(Node::Object {
            class,
            fields: Vec::new(),
            elements: Vec::new(),
        })?;
        self.open.push(Open::Object {
            node,
            class,
            level,
            field: 0,
        });
        Ok(node)
    }

    /// Reads the next piece of an open value, and puts the value back unless it is complete.
    fn advance(&mut self, open: Open) -> Result<()> {
        let (node, class, level, field) = match open {
            Open::Array { remaining: 0, .. } => return Ok(()),
            Open::Array { node, remaining } => {
                self.open.push(Open::Array {
                    node,
                    remaining: remaining - 1,
                });
                let code = self.input.u8()?;
                return self.element(node, code);
            }
            Open::Object {
                node,
                class,
                level,
                field,
            } => (node, class, level, field),
        };
        let lineage = &self.class(class)?.lineage;
        let is_last_level = level + 1 >= lineage.len();
        let current = self.class(*lineage.get(level).ok_or(BAD_REFERENCE)?)?;

        if let Some(&(kind, _)) = current.fields.get(field) {
            self.open.push(Open::Object {
                node,
                class,
                level,
                field: field + 1,
            });
            let value = self.field(kind)?;
            if let Some(Node::Object { fields, .. }) = self.nodes.get_mut(node) {
                fields.push(value);
            }
            return Ok(());
        }
        if current.flags & (HAS_WRITE_METHOD | EXTERNALIZABLE) != 0 {
            let code = self.input.u8()?;
            if code != END_OF_BLOCKS {
                self.open.push(open);
                return match code {
                    BLOCK => self
                        .input
                        .u8()
                        .and_then(|length| self.input.take(length.into()))
                        .map(drop),
                    LONG_BLOCK => self.input.counted(1).map(drop),
                    _ => self.element(node, code),
                };
            }
        }
        if !is_last_level {
            self.open.push(Open::Object {
                node,
                class,
                level: level + 1,
                field: 0,
            });
        }
        Ok(())
    }

    fn field(&mut self, kind: u8) -> Result<Value> {
        Ok(match (kind, primitive_width(kind)) {
            (b'Z', _) => Value::Number(self.input.u8()?.into()),
            (b'I', _) => Value::Number(self.input.i32()?.into()),
            (b'J', _) => Value::Number(self.input.i64()?),
            (_, Some(width)) => self.input.take(width).map(|_| Value::Skipped)?,
            (_, None) => {
                let code = self.input.u8()?;
                self.begin(code)?
            }
        })
    }

    fn element(&mut self, node: usize, code: u8) -> Result<()> {
        if let Value::Node(element) = self.begin(code)?
            && let Some(Node::Array(elements) | Node::Object { elements, .. }) =
                self.nodes.get_mut(node)
        {
            elements.push(element);
        }
        Ok(())
    }

    fn class_of_value(&mut self) -> Result<usize> {
        let code = self.input.u8()?;
        self.descriptor(code)?
            .ok_or(FormatError::Malformed("an object has no class"))
    }

    /// Reads a class and its superclasses, which follow it until a null or a class that was seen
    /// before.
    fn descriptor(&mut self, mut code: u8) -> Result<Option<usize>> {
        let first_new = self.classes.len();
        let mut parent = loop {
            match code {
                NULL => break None,
                REFERENCE => {
                    let node = self.reference()?;
                    match self.nodes.get(node) {
                        // One of the classes being read would make a class its own ancestor.
                        Some(&Node::Descriptor(class)) if class < first_new => break Some(class),
                        _ => return Err(BAD_REFERENCE),
                    }
                }
                DESCRIPTOR | PROXY_DESCRIPTOR => self.new_class(code)?,
                _ => return Err(BAD_TYPE),
            }
            code = self.input.u8()?;
        };
        for index in (first_new..self.classes.len()).rev() {
            let mut lineage = match parent {
                Some(parent) => self.class(parent)?.lineage.clone(),
                None => Vec::new(),
            };
            lineage.push(index);
            within(lineage.len(), MAX_LINEAGE, "superclasses of one class")?;
            let fields = lineage
                .iter()
                .filter_map(|class| self.classes.get(*class))
                .map(|class| class.fields.len());
            within(fields.sum(), MAX_FIELDS, "fields in one class")?;
            self.classes.get_mut(index).ok_or(BAD_REFERENCE)?.lineage = lineage;
            parent = Some(index);
        }
        Ok(parent)
    }

    fn new_class(&mut self, code: u8) -> Result<()> {
        within(self.classes.len() + 1, MAX_CLASSES, "classes")?;
        self.add(Node::Descriptor(self.classes.len()))?;
        let mut class = Class {
            name: "a proxy",
            serial_version: 0,
            flags: SERIALIZABLE,
            fields: Vec::new(),
            lineage: Vec::new(),
        };
        if code == PROXY_DESCRIPTOR {
            for _ in 0..self.input.count()? {
                self.input.utf()?;
            }
        } else {
            let name = self.input.utf()?;
            within(name.len(), 1024, "bytes in a class name")?;
            class.name = std::str::from_utf8(name)
                .map_err(|_| FormatError::Malformed("a class name is invalid"))?;
            class.serial_version = self.input.i64()?;
            class.flags = self.input.u8()?;
            for _ in 0..self.input.u16()? {
                self.count_value()?;
                let kind = self.input.u8()?;
                class.fields.push((kind, self.input.utf()?));
                if matches!(kind, b'L' | b'[') {
                    let code = self.input.u8()?;
                    self.string(code)?;
                } else if primitive_width(kind).is_none() {
                    return Err(BAD_TYPE);
                }
            }
        }
        // Only a subclass of ObjectOutputStream annotates classes, and Flink uses none.
        if self.input.u8()? != END_OF_BLOCKS {
            return Err(FormatError::Malformed("a class description does not end"));
        }
        self.classes.push(class);
        Ok(())
    }
}

fn primitive_width(kind: u8) -> Option<usize> {
    match kind {
        b'B' | b'Z' => Some(1),
        b'C' | b'S' => Some(2),
        b'F' | b'I' => Some(4),
        b'D' | b'J' => Some(8),
        _ => None,
    }
}
