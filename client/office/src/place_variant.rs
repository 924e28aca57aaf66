//! A [`Place`] as the target of an action, and as `window-state.ini` stores it.

use std::borrow::Cow;

use gtk::glib::variant::{StaticVariantType, ToVariant};
use gtk::glib::{Variant, VariantTy};

use crate::subject::{Place, Subject};

/// The host, the subject's kind and id, and the cursor.
///
/// GTK serves a window's actions on D-Bus, which has no type for an `Option`, and aborts when a desktop asks
/// about one that takes such a type. So the host is a list of one or none.
pub type PlaceParts = (Vec<String>, (String, Variant), u64);

pub fn to_parts(place: &Place) -> PlaceParts {
    let (kind, id) = match &place.subject {
        Subject::Session(id) => ("session", id),
        Subject::Run(id) => ("run", id),
        Subject::Agent(id) => ("agent", id),
        Subject::Specialist(name) => ("specialist", name),
        Subject::Terminal(id) => ("terminal", id),
    };
    (Vec::from_iter(place.host.clone()), (kind.to_owned(), (id,).to_variant()), place.before)
}

pub fn from_parts((mut hosts, (kind, fields), before): PlaceParts) -> Option<Place> {
    let (id,) = fields.get()?;
    let subject = match &*kind {
        "session" => Subject::Session(id),
        "run" => Subject::Run(id),
        "agent" => Subject::Agent(id),
        "specialist" => Subject::Specialist(id),
        "terminal" => Subject::Terminal(id),
        _ => return None,
    };
    Some(Place { host: hosts.pop(), subject, before })
}

/// It stands in for glib's own traits, which this crate may not implement for a type of another.
pub trait PlaceVariant: Sized {
    fn static_variant_type() -> Cow<'static, VariantTy>;
    fn to_variant(&self) -> Variant;
    fn from_variant(variant: &Variant) -> Option<Self>;
}

impl PlaceVariant for Place {
    fn static_variant_type() -> Cow<'static, VariantTy> {
        PlaceParts::static_variant_type()
    }

    fn to_variant(&self) -> Variant {
        to_parts(self).to_variant()
    }

    fn from_variant(variant: &Variant) -> Option<Self> {
        from_parts(variant.get()?)
    }
}
