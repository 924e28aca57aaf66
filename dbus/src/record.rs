//! Records travel as `a{sv}`, so that they can grow. A reader skips the keys that it does not
//! know, and keeps the default for those that are missing.

use std::collections::HashMap;

use zbus::zvariant::{OwnedValue, Signature, Value};

pub type Dict = HashMap<String, OwnedValue>;

pub trait Record: Default {
    fn to_dict(&self) -> Dict;

    /// Takes over the values in `dict` and leaves the other fields as they are.
    fn update(&mut self, dict: &Dict);

    fn from_dict(dict: &Dict) -> Self {
        let mut record = Self::default();
        record.update(dict);
        record
    }
}

/// A D-Bus string cannot hold a NUL, and the bus disconnects whoever sends one.
pub(crate) fn encode(value: impl Into<Value<'static>>) -> OwnedValue {
    let clean = |text: &str| text.replace('\0', "\u{fffd}");
    let has_nul = |value: &Value<'_>| matches!(value, Value::Str(text) if text.contains('\0'));
    let value = match value.into() {
        Value::Str(text) if text.contains('\0') => clean(&text).into(),
        Value::Array(list) if *list.element_signature() == Signature::Str && list.iter().any(has_nul) => {
            Vec::from_iter(list.iter().filter_map(|one| one.downcast_ref().ok()).map(clean)).into()
        }
        value => value,
    };
    value.try_into().expect("only a descriptor can fail to be owned")
}

pub(crate) fn decode<T: TryFrom<OwnedValue>>(value: &OwnedValue) -> Option<T> {
    value.try_clone().ok()?.try_into().ok()
}

/// Declares a struct together with the dictionary key of each field.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty = $key:tt,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::Record for $name {
            fn to_dict(&self) -> $crate::Dict {
                [$(($key.to_owned(), $crate::record::encode(self.$field.clone())),)*].into()
            }

            fn update(&mut self, dict: &$crate::Dict) {
                $(if let Some(value) = dict.get($key).and_then($crate::record::decode) {
                    self.$field = value;
                })*
            }
        }
    };
}
pub(crate) use record;

/// A record that is also served as an object, with a property for each key.
macro_rules! object {
    ($(#[$doc:meta])* $name:ident = $interface:tt { $($(#[$field_doc:meta])* $field:ident: $type:ty = $key:tt,)* }) => {
        $crate::record::record! { $(#[$doc])* $name { $($(#[$field_doc])* $field: $type = $key,)* } }

        impl $name {
            pub const INTERFACE: &str = $interface;
        }

        #[zbus::interface(name = $interface, introspection_docs = false)]
        impl $name {$(
            #[zbus(property, name = $key)]
            fn $field(&self) -> $type {
                $crate::record::decode(&$crate::record::encode(self.$field.clone())).unwrap_or_default()
            }
        )*}
    };
}
pub(crate) use object;
