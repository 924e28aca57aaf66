//! A closed set is an enum in the code, and a lowercase name on the bus, in JSON and on disk.

/// Declares the enum. A released name is never changed. The variant `Unknown` has the empty name, and
/// stands both for no value and for a name that only a later daemon knows.
macro_rules! closed_set {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, zbus::zvariant::Type)]
        #[zvariant(signature = "s")]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $text)] $variant,)*
            #[default]
            #[serde(rename = "", other)]
            Unknown,
        }

        impl $name {
            pub const KNOWN: &[Self] = &[$(Self::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                    Self::Unknown => "",
                }
            }

            pub fn from_name(name: &str) -> Self {
                match name {
                    $($text => Self::$variant,)*
                    _ => Self::Unknown,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.as_str().to_owned()
            }
        }

        impl From<$name> for zbus::zvariant::Value<'_> {
            fn from(value: $name) -> Self {
                value.as_str().into()
            }
        }

        impl TryFrom<zbus::zvariant::OwnedValue> for $name {
            type Error = zbus::zvariant::Error;

            fn try_from(value: zbus::zvariant::OwnedValue) -> zbus::zvariant::Result<Self> {
                value.downcast_ref().map(Self::from_name)
            }
        }
    };
}
pub(crate) use closed_set;
