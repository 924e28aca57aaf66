//! The images of a draft: pasted, dropped or chosen.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::check_message_size;
use gtk::{gdk, gio, glib};

use crate::widgets::parts::{self, weakly};

const THUMBNAIL: i32 = 56;
/// Any other picture is sent as a PNG.
const SENT_AS_THEY_ARE: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

#[derive(Clone)]
pub struct Image {
    pub bytes: glib::Bytes,
    picture: Option<gdk::Texture>,
}

impl Image {
    pub fn new(bytes: glib::Bytes) -> Self {
        Self { picture: gdk::Texture::from_bytes(&bytes).ok(), bytes }
    }
}

pub struct Images {
    pub widget: gtk::FlowBox,
    text: gtk::TextView,
    all: RefCell<Vec<Image>>,
    tiles: gio::ListModel,
    /// GTK keeps no reference to a native dialog.
    chooser: RefCell<Option<gtk::FileChooserNative>>,
}

impl Images {
    pub fn new(text: &gtk::TextView, surroundings: &gtk::Box) -> Rc<Self> {
        let widget =
            gtk::FlowBox::builder().selection_mode(gtk::SelectionMode::None).halign(gtk::Align::Start);
        let widget = widget.css_classes(["images"]).visible(false).build();
        let images = Rc::new(Self {
            tiles: widget.observe_children(),
            widget,
            text: text.clone(),
            all: RefCell::default(),
            chooser: RefCell::default(),
        });
        text.connect_paste_clipboard(weakly(&images, Self::paste));

        let target = gtk::DropTarget::new(glib::Type::INVALID, gdk::DragAction::COPY);
        target.set_types(&[gdk::FileList::static_type(), gdk::Texture::static_type()]);
        target.set_propagation_phase(gtk::PropagationPhase::Capture);
        let weak = Rc::downgrade(&images);
        target.connect_drop(move |_, value, _, _| {
            let Some(images) = weak.upgrade().filter(|images| images.text.is_mapped()) else { return false };
            let value = value.clone();
            parts::attempt(&images.text.clone(), async move { images.take(value).await });
            true
        });
        surroundings.add_controller(target);
        images
    }

    pub fn connect_changed(&self, changed: impl Fn(&gio::ListModel) + 'static) {
        self.tiles.connect_items_changed(move |tiles, _, _, _| changed(tiles));
    }

    pub fn bytes(&self) -> usize {
        self.all.borrow().iter().map(|image| image.bytes.len()).sum()
    }

    /// Asks for files, and takes them as if they had been dropped.
    pub fn choose(self: &Rc<Self>) {
        let chooser =
            gtk::FileChooserNative::builder().title("Attach").select_multiple(true).modal(true).build();
        chooser.set_transient_for(self.text.root().and_downcast_ref::<gtk::Window>());
        let images = Rc::downgrade(self);
        chooser.connect_response(move |chooser, response| {
            let Some(images) = images.upgrade().filter(|_| response == gtk::ResponseType::Accept) else {
                return;
            };
            let files = chooser.files().iter().flatten().collect();
            parts::attempt(&images.text.clone(), async move { images.take_files(files).await });
        });
        chooser.show();
        self.chooser.replace(Some(chooser));
    }

    pub fn all(&self) -> Vec<Image> {
        self.all.borrow().clone()
    }

    pub fn replace(self: &Rc<Self>, images: Vec<Image>) {
        self.all.replace(images.clone());
        self.widget.set_visible(!images.is_empty());
        while let Some(child) = self.widget.first_child() {
            self.widget.remove(&child);
        }
        for (place, image) in images.iter().enumerate() {
            let thumbnail =
                gtk::Image::builder().icon_name("image-x-generic-symbolic").pixel_size(THUMBNAIL).build();
            image.picture.iter().for_each(|picture| thumbnail.set_paintable(Some(picture)));
            parts::set_spoken(&thumbnail, &format!("Image {}", place + 1));
            let remove = parts::icon_button("window-close-symbolic", "Remove Image", &["circular", "osd"]);
            remove.set_halign(gtk::Align::End);
            remove.set_valign(gtk::Align::Start);
            remove.connect_clicked(weakly(self, move |images| images.change(|all| drop(all.remove(place)))));
            let tile = gtk::Overlay::builder().child(&thumbnail).build();
            tile.add_overlay(&remove);
            self.widget.append(&tile);
        }
    }

    fn change(self: &Rc<Self>, change: impl FnOnce(&mut Vec<Image>)) {
        let mut all = self.all.take();
        change(&mut all);
        self.replace(all);
    }

    /// Cells from a spreadsheet come as text and as a picture, and are meant as text.
    fn paste(self: &Rc<Self>) {
        let clipboard = self.text.clipboard();
        let has = |kind| clipboard.formats().union_deserialize_types().contains_type(kind);
        let kind = match () {
            () if has(gdk::FileList::static_type())
                && clipboard.formats().contain_mime_type("text/uri-list") =>
            {
                gdk::FileList::static_type()
            }
            () if has(gdk::Texture::static_type()) && !has(String::static_type()) => {
                gdk::Texture::static_type()
            }
            () => return,
        };
        self.text.stop_signal_emission_by_name("paste-clipboard");
        let images = self.clone();
        parts::attempt(&self.text, async move {
            images.take(clipboard.read_value_future(kind, glib::Priority::DEFAULT).await?).await
        });
    }

    async fn take(self: &Rc<Self>, value: glib::Value) -> Result<()> {
        if let Ok(picture) = value.get::<gdk::Texture>() {
            self.change(|all| all.push(Image { bytes: picture.save_to_png_bytes(), picture: Some(picture) }));
        }
        self.take_files(value.get::<gdk::FileList>().iter().flat_map(gdk::FileList::files).collect()).await
    }

    async fn take_files(self: &Rc<Self>, files: Vec<gio::File>) -> Result<()> {
        for file in files {
            match read(&file).await? {
                Some(image) => self.change(|all| all.push(image)),
                None => self.text.buffer().insert_at_cursor(&format!("{} ", file.parse_name())),
            }
        }
        self.text.grab_focus();
        Ok(())
    }
}

/// `None` for a file that is no picture.
async fn read(file: &gio::File) -> Result<Option<Image>> {
    let facts =
        file.query_info_future("standard::*", gio::FileQueryInfoFlags::NONE, glib::Priority::DEFAULT).await?;
    let kind =
        facts.content_type().and_then(|kind| gio::content_type_get_mime_type(&kind)).unwrap_or_default();
    if !kind.starts_with("image/") {
        return Ok(None);
    }
    check_message_size(facts.size() as usize)?;
    let (bytes, _) = file.load_bytes_future().await?;
    let picture = gdk::Texture::from_bytes(&bytes).ok();
    let bytes = if SENT_AS_THEY_ARE.contains(&&*kind) {
        Some(bytes)
    } else {
        picture.as_ref().map(|one| one.save_to_png_bytes())
    };
    Ok(bytes.map(|bytes| Image { bytes, picture }))
}
