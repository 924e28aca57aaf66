//! The library of the chosen host and project, which all of the Studio's views share.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use bullpen_dbus::library::{Definition, DefinitionKind};
use bullpen_dbus::{Model, Options};

use crate::link::ChosenLink;
use crate::settings::Settings;

type Opener = Box<dyn Fn(&str)>;

pub struct Library {
    pub link: ChosenLink,
    settings: Rc<Settings>,
    pub project: RefCell<Option<String>>,
    pub definitions: RefCell<Vec<Definition>>,
    /// By path, with their cost, once they have been counted.
    pub uses: RefCell<Option<HashMap<String, (u32, f64)>>>,
    pub models: RefCell<Vec<Model>>,
    opener: OnceCell<Opener>,
}

impl Library {
    pub fn new(link: ChosenLink, settings: Rc<Settings>) -> Rc<Self> {
        let (project, definitions, uses, models, opener) = Default::default();
        Rc::new(Self { link, settings, project, definitions, uses, models, opener })
    }

    pub fn options(&self) -> Options {
        Options::default().with_some("folder", self.project.borrow().clone())
    }

    /// Where a workflow is likely to be run.
    pub fn likely_folder(&self) -> Option<String> {
        self.project.borrow().clone().or_else(|| self.settings.last_folder(self.link.get().host()))
    }

    pub fn connect_open(&self, open: impl Fn(&str) + 'static) {
        self.opener.get_or_init(|| Box::new(open));
    }

    /// Shows this definition in its editor.
    pub fn open(&self, path: &str) {
        self.opener.get().inspect(|open| open(path));
    }

    pub fn definition(&self, path: &str) -> Option<Definition> {
        let found = self.definitions.borrow().iter().find(|one| one.path == path)?.clone();
        let (uses, cost_usd) =
            self.uses.borrow().as_ref().and_then(|uses| uses.get(path).copied()).unwrap_or_default();
        Some(Definition { uses, cost_usd, ..found })
    }

    /// Those that load, and those that are built in and can do a step's work.
    pub fn agents(&self) -> Vec<String> {
        let definitions = self.definitions.borrow();
        let own = definitions
            .iter()
            .filter(|one| one.kind == DefinitionKind::Agent && one.loads)
            .map(|one| one.name.clone());
        own.chain(["general-purpose", "Explore", "Plan"].map(String::from)).collect()
    }

    /// The aliases first, since they follow new releases.
    pub fn model_names(&self) -> Vec<String> {
        let models = self.models.borrow();
        models
            .iter()
            .flat_map(|model| model.aliases.clone())
            .chain(models.iter().map(|model| model.id.clone()))
            .collect()
    }
}
