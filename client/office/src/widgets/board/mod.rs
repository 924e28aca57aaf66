//! The Board: the hive's tasks in columns, beside its rooms. It shows one host's at a time.

mod columns;
mod events;
mod forms;
mod room;
mod task;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Client;
use bullpen_dbus::hive::{Event, LOBBY, Mail, Room, RoomKind, USER};
use serde_json::json;

use self::columns::Columns;
use self::events::Faces;
use self::room::RoomView;
use self::task::TaskPane;
use super::parts::{self, Placeholder, ui, weakly};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::{ChosenLink, LinkEvent};
use crate::loader::Loader;
use crate::words;

/// In a narrower window the rooms lie over the tasks, and in one narrower still a task's buttons are stacked.
const ROOM_FOR_ROOMS: i32 = 1080;
const ROOM_FOR_BUTTONS: i32 = 620;

ui! {
    struct Parts("board.ui") {
        root: gtk::Box,
        content: adw::Flap,
        back: gtk::Button,
        host: gtk::DropDown,
        new_task: gtk::Button,
        show_rooms: gtk::ToggleButton,
        hide_rooms: gtk::Button,
        tasks: gtk::Box,
        side: gtk::Box,
        new_team: gtk::Button,
        new_message: gtk::Button,
        rooms: gtk::ListBox,
    }
}

pub struct Board {
    parts: Parts,
    tab: adw::ViewStackPage,
    placeholder: Placeholder,
    columns: Columns,
    task: Rc<TaskPane>,
    room: Rc<RoomView>,
    hosts: Hosts,
    link: ChosenLink,
    everyone: RefCell<Rc<AllPeople>>,
    loader: Loader,
    badge: Loader,
    open_task: RefCell<Option<String>>,
    open_room: RefCell<String>,
    /// As the list has them, each with whether it has mail that the user has not opened.
    listed: RefCell<Vec<(Room, bool)>>,
    /// How far each room has been shown.
    seen: RefCell<HashMap<String, u64>>,
}

impl Board {
    pub fn new(hosts: &Hosts, tab: &adw::ViewStackPage) -> Rc<Self> {
        let (parts, link) = (Parts::load(), ChosenLink::new(hosts.here()));
        let board = Rc::new_cyclic(|board: &std::rc::Weak<Self>| {
            let board = board.clone();
            Self {
                tab: tab.clone(),
                placeholder: Placeholder::instead_of(&parts.content),
                columns: Columns::new(move |id| {
                    drop(board.upgrade().inspect(|board| board.open_task(Some(id))))
                }),
                task: TaskPane::new(link.clone()),
                room: RoomView::new(link.clone()),
                hosts: hosts.clone(),
                everyone: RefCell::default(),
                loader: Loader::default(),
                badge: Loader::default(),
                open_task: RefCell::default(),
                open_room: LOBBY.to_owned().into(),
                listed: RefCell::default(),
                seen: RefCell::default(),
                parts,
                link,
            }
        });
        let parts = &board.parts;
        parts.root.append(&board.placeholder.widget);
        parts.tasks.append(&board.columns.widget);
        parts.tasks.append(&board.task.widget);
        parts.side.append(&board.room.widget);
        parts.content.connect_reveal_flap_notify(weakly(&board, |board| board.follow_flap()));
        parts.content.connect_folded_notify(weakly(&board, |board| board.follow_flap()));
        parts.hide_rooms.connect_clicked(weakly(&board, Self::go_back));
        parts.back.connect_clicked(weakly(&board, |board| board.open_task(None)));
        parts.new_task.connect_clicked(weakly(&board, forms::new_task));
        parts.new_team.connect_clicked(weakly(&board, forms::new_team));
        parts.new_message.connect_clicked(weakly(&board, forms::new_message));
        let choose = weakly(&board, Self::open_selected_room);
        parts.rooms.connect_row_activated(move |list, _| choose(list));
        let change_host = weakly(&board, |board| {
            board.open_room.replace(LOBBY.to_owned());
            board.seen.take();
            board.room.forget();
            board.open_task(None);
        });
        hosts.offer_in(&parts.host, &board.link, move || change_host(&()));
        board.placeholder.offer_way_back(&parts.host);
        board.loader.run_while_mapped(&parts.root, &board, Self::load);
        board.badge.start(&board, async |board| board.count_unread().await);
        board
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn set_width(&self, width: i32) {
        let folds = width < ROOM_FOR_ROOMS;
        self.parts.content.set_fold_policy(if folds {
            adw::FlapFoldPolicy::Always
        } else {
            adw::FlapFoldPolicy::Never
        });
        parts::set_stacked(&self.task.buttons, width < ROOM_FOR_BUTTONS);
    }

    pub fn show_everyone(&self, everyone: Rc<AllPeople>) {
        let is_connected = |everyone: &AllPeople| everyone.team(self.link.get().host()).is_connected;
        if is_connected(&everyone) != is_connected(&self.everyone.replace(everyone.clone())) {
            self.loader.refresh();
        }
    }

    pub fn hear(&self, host: &str, event: &LinkEvent) {
        if matches!(event, LinkEvent::Posted(_) | LinkEvent::Connected) {
            self.badge.refresh();
            (self.link.get().host() == host).then(|| self.loader.refresh());
        }
    }

    /// From the rooms if they lie over the tasks, and else from a task.
    pub fn go_back(self: &Rc<Self>) {
        if self.are_tasks_covered() {
            self.parts.content.set_reveal_flap(false);
            self.parts.show_rooms.grab_focus();
        } else {
            self.open_task(None);
        }
    }

    fn are_tasks_covered(&self) -> bool {
        self.parts.content.is_folded() && self.parts.content.reveals_flap()
    }

    fn follow_flap(&self) {
        let is_covered = self.are_tasks_covered();
        if is_covered {
            self.parts.rooms.selected_row().inspect(|row| _ = row.grab_focus());
        }
        self.parts.content.content().inspect(|tasks| tasks.set_can_focus(!is_covered));
        self.loader.refresh();
    }

    /// With `None`, the columns.
    fn open_task(self: &Rc<Self>, id: Option<String>) {
        self.open_task.replace(id);
        self.reload();
    }

    fn open_room(self: &Rc<Self>, id: String) {
        self.open_room.replace(id);
        self.reload();
    }

    fn open_selected_room(self: &Rc<Self>) {
        let row = self.parts.rooms.selected_row().and_then(|row| usize::try_from(row.index()).ok());
        let id = row.and_then(|row| Some(self.listed.borrow().get(row)?.0.id.clone()));
        id.into_iter().for_each(|id| self.open_room(id));
    }

    fn reload(self: &Rc<Self>) {
        if self.parts.root.is_mapped() {
            self.loader.start(self, async |board| board.load().await);
        }
    }

    async fn count_unread(&self) {
        let asking = self.hosts.ask_all(async |client: Client| Ok(vec![client.hive_status().await?.unread]));
        let unread: u32 = asking.await.into_iter().flatten().map(|(_, count)| count).sum();
        // A badge would cover the tab's icon.
        self.tab.set_title(Some(&if unread == 0 { "Board".to_owned() } else { format!("Board ({unread})") }));
        self.tab.set_needs_attention(unread > 0);
    }

    async fn load(&self) {
        self.try_load().await.unwrap_or_else(|error| self.placeholder.failed(&error));
    }

    async fn try_load(&self) -> Result<()> {
        let (client, faces) =
            (self.link.client()?, Faces(self.everyone.borrow().team(self.link.get().host())));
        self.columns.show(client.hive_list("hive_tasks", "tasks", json!({})).await?, &faces);
        let id = self.open_task.borrow().clone();
        let task = match &id {
            Some(id) => client.hive("hive_check", json!({"task_id": id})).await.ok(),
            None => None,
        };
        let was_open = self.parts.back.get_visible();
        self.parts.back.set_visible(task.is_some());
        self.columns.widget.set_visible(task.is_none());
        match (was_open, &task) {
            (false, Some(_)) => drop(self.parts.back.grab_focus()),
            (true, None) => drop(self.columns.widget.child_focus(gtk::DirectionType::TabForward)),
            _ => {}
        }
        self.task.show(task, &faces);
        self.placeholder.hide();
        // Only a layout tells whether the rooms are folded away, and so stay unread.
        parts::next_frame(&self.parts.root).await;

        // Before the rooms, since a message whose room is not among them would pass for read.
        let mail: Mail = client.hive("hive_inbox", json!({"limit": 1000, "peek": true})).await?;
        let mut rooms: Vec<Room> = client.hive_list("hive_room_list", "rooms", json!({})).await?;
        // The rest are latest first, so new mail is in sight.
        rooms.sort_by_key(|room| room.kind != RoomKind::Lobby);
        let open = rooms.iter().position(|room| room.id == *self.open_room.borrow()).unwrap_or(0);
        let Some(room) = rooms.get(open).cloned() else { return Ok(()) };
        if self.parts.content.reveals_flap() {
            self.seen.borrow_mut().insert(room.id.clone(), room.latest);
        }

        let unseen_in = |event: &Event| {
            let room = rooms.iter().find(|room| is_in(event, room))?;
            (self.seen.borrow().get(&room.id) < Some(&event.seq)).then(|| room.id.clone())
        };
        // There is one cursor, so it stops at the first message whose room has not been shown.
        let read = mail.messages.iter().take_while(|event| unseen_in(event).is_none()).count();
        let unseen = HashSet::from_iter(mail.messages.iter().filter_map(unseen_in));
        self.list(rooms, open, &unseen);
        self.parts.show_rooms.set_label(if unseen.is_empty() { "Rooms" } else { "Rooms · New" });
        self.room.show(&client, room, faces).await?;
        if read > 0 {
            client
                .hive::<Mail>("hive_inbox", json!({"after": mail.messages[0].seq - 1, "limit": read}))
                .await?;
            self.badge.refresh();
            mail.more.then(|| self.loader.refresh());
        }
        Ok(())
    }

    fn list(&self, rooms: Vec<Room>, open: usize, unseen: &HashSet<String>) {
        let plain = |room: Room| {
            let is_unseen = unseen.contains(&room.id);
            (Room { latest: 0, ..room }, is_unseen)
        };
        let (list, rooms) = (&self.parts.rooms, Vec::from_iter(rooms.into_iter().map(plain)));
        if *self.listed.borrow() != rooms {
            let had_focus = list.focus_child().is_some();
            while let Some(row) = list.first_child() {
                list.remove(&row);
            }
            rooms.iter().for_each(|(room, is_unseen)| list.append(&room_row(room, *is_unseen)));
            list.row_at_index(open as i32).filter(|_| had_focus).inspect(|row| _ = row.grab_focus());
            self.listed.replace(rooms);
        }
        list.select_row(list.row_at_index(open as i32).as_ref());
    }
}

fn is_in(event: &Event, room: &Room) -> bool {
    match room.kind {
        RoomKind::Direct => {
            event.room.is_empty()
                && event.task_id.is_empty()
                && [USER, &event.from].iter().all(|name| room.members.iter().any(|member| member == name))
        }
        _ => event.room == room.name,
    }
}

/// The user's own direct messages go by the other's name.
fn room_title(room: &Room) -> String {
    let others = Vec::from_iter(room.members.iter().map(String::as_str).filter(|name| *name != USER));
    match room.kind {
        RoomKind::Direct => words::or(&others.join(" and "), "You").to_owned(),
        _ => format!("#{}", room.name),
    }
}

fn room_row(room: &Room, is_unseen: bool) -> gtk::ListBoxRow {
    let (title, remark) = (
        room_title(room),
        if room.paused {
            "Paused"
        } else if is_unseen {
            "New"
        } else {
            ""
        },
    );
    let icon = gtk::Image::from_icon_name(if room.kind == RoomKind::Direct {
        "mail-unread-symbolic"
    } else {
        "system-users-symbolic"
    });
    let (name, badge) =
        (parts::line(&title, if is_unseen { &["heading"] } else { &[] }), parts::host_badge(remark));
    let row = gtk::ListBoxRow::builder()
        .child(&parts::row(8, &[icon.upcast_ref(), name.upcast_ref(), badge.upcast_ref()]))
        .build();
    parts::set_spoken(&row, &words::joined([&title, remark]));
    row
}
