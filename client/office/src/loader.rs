//! Keeps one view loaded: one request at a time, however often the view goes stale.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use gtk::glib::{
    self,
    clone::{Downgrade, Upgrade},
};
use gtk::prelude::*;
use tokio::sync::Notify;

/// The least time between two loads of a view whose subject keeps changing.
const BREATH: Duration = Duration::from_millis(200);

#[derive(Clone, Default)]
pub struct Loader(Rc<RefCell<Option<Task>>>);

struct Task {
    handle: glib::JoinHandle<()>,
    stale: Rc<Notify>,
}

impl Loader {
    /// Drops whatever was being loaded. Then runs `load` now, and again after each
    /// [`Loader::refresh`].
    pub fn start<View: Downgrade<Weak: Upgrade<Strong = View>> + 'static>(
        &self,
        view: &View,
        load: impl AsyncFn(&View) + 'static,
    ) {
        self.stop();
        let (view, stale) = (Downgrade::downgrade(view), Rc::new(Notify::new()));
        let signal = stale.clone();
        let handle = glib::spawn_future_local(async move {
            while let Some(view) = view.upgrade() {
                load(&view).await;
                drop(view);
                glib::timeout_future(BREATH).await;
                stale.notified().await;
            }
        });
        self.0.replace(Some(Task { handle, stale: signal }));
    }

    /// Starts whenever `widget` comes on screen, and stops when it goes.
    pub fn run_while_mapped<View: 'static>(
        &self,
        widget: &impl IsA<gtk::Widget>,
        view: &Rc<View>,
        load: impl AsyncFn(&View) + Copy + 'static,
    ) {
        let (starter, stopper, view) = (self.clone(), self.clone(), Rc::downgrade(view));
        widget.connect_map(move |_| {
            view.upgrade()
                .into_iter()
                .for_each(|view| starter.start(&view, async move |view| load(view).await))
        });
        widget.connect_unmap(move |_| stopper.stop());
    }

    pub fn refresh(&self) {
        if let Some(task) = &*self.0.borrow() {
            task.stale.notify_one();
        }
    }

    pub fn stop(&self) {
        if let Some(task) = self.0.take() {
            task.handle.abort();
        }
    }
}
