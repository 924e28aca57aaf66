//! The time of day in the office.

use std::time::Duration;

use bullpen_scene::light::Light;
use gtk::subclass::prelude::*;

use super::OfficeView;
use crate::settings::Daylight;
use crate::widgets::parts;

impl OfficeView {
    pub fn set_daylight(&self, daylight: Daylight) {
        self.imp().daylight.set(daylight);
        self.read_clock();
    }

    pub(super) fn light(&self) -> Light {
        Light::at(self.imp().hour.get(), adw::StyleManager::default().is_dark())
    }

    /// It draws only when the light is another, which it is not for most of the day and the night.
    pub(super) fn read_clock(&self) {
        let (imp, before) = (self.imp(), self.light());
        imp.hour.set(imp.daylight.get().hour());
        parts::set_class(self, "night", self.light().lamps > 0.6);
        if self.light() != before {
            self.redraw();
        }
        if imp.daylight.get() == Daylight::Clock {
            self.later(&imp.next_hour, Duration::from_mins(Daylight::STEP_MINUTES as u64), Self::read_clock);
        }
    }
}
