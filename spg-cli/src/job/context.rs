//! A job's surroundings: its devices, where its messages go, and who wants to know its files.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::ProgressBar;
use spg::named::AnyDevice;
use spg::script::{Level, Message};
use spg::{DeviceChoice, Proofs};
use spg_abi::ApiKind;

use crate::arguments::Hardware;
use crate::report;
use crate::watch::FileList;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// On devices that hold and run nothing.
    Check,
    Run(Hardware),
}

pub(crate) struct Context {
    pub(super) mode: Mode,
    proofs: Proofs,
    pub(crate) progress: ProgressBar,
    warnings: Arc<AtomicUsize>,
    told: RefCell<HashSet<String>>,
    watcher: Option<Arc<FileList>>,
    devices: RefCell<Vec<AnyDevice>>,
}

impl Context {
    pub(crate) fn new(mode: Mode, proofs: Proofs, watcher: Option<FileList>) -> Self {
        Self {
            mode,
            proofs,
            progress: ProgressBar::hidden(),
            warnings: Arc::default(),
            told: RefCell::default(),
            watcher: watcher.map(Arc::new),
            devices: RefCell::default(),
        }
    }

    /// Opens each device when it is first needed.
    pub(super) fn device(&self, api: ApiKind) -> spg::Result<AnyDevice> {
        let mut devices = self.devices.borrow_mut();
        if let Some(open) = devices.iter().find(|device| device.api() == api) {
            return Ok(open.clone());
        }
        let device = match self.mode {
            Mode::Check => AnyDevice::checking(api),
            Mode::Run(Hardware::Gpu) => AnyDevice::open(api, DeviceChoice::Gpu)?,
            Mode::Run(Hardware::Cpu) => AnyDevice::open(api, DeviceChoice::Cpu)?,
            Mode::Run(Hardware::Auto) => AnyDevice::open(api, DeviceChoice::Auto)
                .inspect(|device| report::note(format_args!("running on {}", device.info())))?,
        };
        device.set_proofs(self.proofs);
        devices.push(device.clone());
        Ok(device)
    }

    /// Where scripts send their messages.
    pub(super) fn log(&self) -> impl Fn(&Message) + Send + Sync + 'static {
        let (progress, warnings) = (self.progress.clone(), self.warnings.clone());
        move |message| {
            warnings.fetch_add((message.level() == Level::Warning).into(), Ordering::Relaxed);
            progress.suspend(|| report::note(message));
        }
    }

    pub(crate) fn warn(&self, text: impl std::fmt::Display) {
        self.warnings.fetch_add(1, Ordering::Relaxed);
        self.progress.suspend(|| report::labelled("warning", text));
    }

    /// For what every frame would say again.
    pub(crate) fn warn_once(&self, text: String) {
        if self.told.borrow_mut().insert(text.clone()) {
            self.warn(text);
        }
    }

    pub(crate) fn warnings(&self) -> usize {
        self.warnings.load(Ordering::Relaxed)
    }

    /// Tells `--watch` that the result depends on these files.
    pub(crate) fn depend_on(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let watcher = self.watcher();
        paths.into_iter().for_each(|path| watcher(path.as_ref()));
    }

    /// The same, for a scene to call.
    pub(super) fn watcher(&self) -> impl Fn(&Path) + Send + Sync + 'static {
        let list = self.watcher.clone();
        move |path| list.iter().for_each(|list| list.add(std::iter::once(PathBuf::from(path))))
    }
}
