//! Words for a value of the wrong kind, such as a list where a number belongs.
//!
//! The reader names such a mistake in terms of its own events. So the wanted type is read a second time, from the
//! outline, which knows each value's key and kind.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Expected, IntoDeserializer, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::Mistake;
use super::outline::{Entry, Node};

/// `None` if the first thing wrong is not the kind of a value.
pub fn wrong_kind<T: DeserializeOwned>(top: &Entry) -> Option<Mistake> {
    T::deserialize(top).err()?.0
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?}")]
pub struct Fault(Option<Mistake>);

impl de::Error for Fault {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self(None)
    }
}

impl Entry {
    /// Reads the value if it `fits`.
    fn read<'de, V: Visitor<'de>>(&self, fits: bool, wanted: &str, visitor: V) -> Result<V::Value, Fault> {
        let found = match &self.value {
            _ if fits => return self.deserialize_any(visitor),
            Node::Null => "nothing".to_owned(),
            Node::Text(text) => format!("the text \"{}\"", bullpen_core::one_line(text)),
            Node::Scalar(value) => value.to_string(),
            Node::List(_) => "a list".to_owned(),
            Node::Map(_) => "keys".to_owned(),
        };
        // An item of a list has its place for a key, and the top has none.
        let key =
            if self.key.contains(char::is_alphabetic) { format!("{}: ", self.key) } else { String::new() };
        Err(Fault(Some(Mistake::new(self.line, format!("{key}expected {wanted}, and found {found}")))))
    }

    fn is_scalar(&self, fits: fn(&serde_json::Value) -> bool) -> bool {
        matches!(&self.value, Node::Scalar(value) if fits(value))
    }
}

impl<'de> IntoDeserializer<'de, Fault> for &Entry {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for &Entry {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Node::Null => visitor.visit_unit(),
            Node::Text(text) => visitor.visit_str(text),
            Node::Scalar(value) => value.clone().deserialize_any(visitor).map_err(de::Error::custom),
            Node::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
            Node::Map(entries) => {
                visitor.visit_map(MapDeserializer::new(entries.iter().map(|one| (&*one.key, one))))
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if matches!(self.value, Node::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(self.is_scalar(|value| value.is_boolean()), "true or false", visitor)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(self.is_scalar(|value| value.is_u64()), "a whole number", visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.read(self.is_scalar(|value| value.is_number()), "a number", visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Node::Null => visitor.visit_str("~"),
            Node::Scalar(value) => visitor.visit_str(&value.to_string()),
            other => self.read(matches!(other, Node::Text(_)), "a single value", visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &self.value {
            Node::Null => visitor.visit_seq(SeqDeserializer::new(std::iter::empty::<Self>())),
            other => self.read(matches!(other, Node::List(_)), "a list", visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let wanted = (&visitor as &dyn Expected).to_string();
        match &self.value {
            Node::Null => visitor.visit_map(MapDeserializer::new(std::iter::empty::<(&str, Self)>())),
            other => self.read(matches!(other, Node::Map(_)), &wanted, visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_map(visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct enum
        identifier ignored_any
    }
}
