//! A job's surroundings: its devices, where its messages go, and who wants to know its files.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::ProgressBar;
use spg::DeviceChoice;
use spg::raw::RawDevice;
use spg::script::internal::Files;
use spg::script::{Level, Message};
use spg_abi::ApiKind;

use crate::arguments::Hardware;
use crate::failure::{Failure, Result};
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
    /// The layers and packages of the scene, if there is one.
    pub(super) scene_files: Files,
    pub(crate) progress: ProgressBar,
    warnings: Arc<AtomicUsize>,
    watcher: Option<FileList>,
    devices: RefCell<Vec<RawDevice>>,
}

impl Context {
    pub(crate) fn new(mode: Mode, watcher: Option<FileList>) -> Self {
        let (scene_files, warnings, devices) = Default::default();
        Self { mode, scene_files, progress: ProgressBar::hidden(), warnings, watcher, devices }
    }

    /// Opens each device when it is first needed.
    pub(super) fn device(&self, api: ApiKind) -> Result<RawDevice> {
        let mut devices = self.devices.borrow_mut();
        if let Some(open) = devices.iter().find(|device| device.api() == api) {
            return Ok(open.clone());
        }
        let device = match self.mode {
            Mode::Check => RawDevice::dry(api),
            Mode::Run(Hardware::Gpu) => RawDevice::open(api, DeviceChoice::Gpu)?,
            Mode::Run(Hardware::Cpu) => RawDevice::open(api, DeviceChoice::Cpu)?,
            Mode::Run(Hardware::Auto) => RawDevice::open(api, DeviceChoice::Auto)
                .inspect(|device| report::note(format_args!("running on {}", device.info())))?,
        };
        devices.push(device.clone());
        Ok(device)
    }

    /// Where scripts send their messages.
    pub(super) fn log(&self) -> impl Fn(&Message) + Send + Sync + 'static {
        let (files, progress, warnings) = (self.scene_files.clone(), self.progress.clone(), self.warnings.clone());
        move |message| {
            warnings.fetch_add((message.level() == Level::Warning).into(), Ordering::Relaxed);
            progress.suspend(|| report::note(files.tidy(message)));
        }
    }

    pub(crate) fn warn(&self, text: impl std::fmt::Display) {
        self.warnings.fetch_add(1, Ordering::Relaxed);
        self.progress.suspend(|| report::labelled("warning", self.scene_files.tidy(text)));
    }

    pub(crate) fn warnings(&self) -> usize {
        self.warnings.load(Ordering::Relaxed)
    }

    /// Tells `--watch` that the result depends on these files.
    pub(crate) fn depend_on(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let Some(watcher) = &self.watcher else { return };
        let paths = paths.into_iter().map(|path| PathBuf::from(path.as_ref()));
        watcher.add(paths.filter(|path| !self.scene_files.is_unpacked(path)));
    }

    /// Calls the files that were unpacked from a package by their place in it.
    pub(crate) fn tidy(&self, failure: Failure) -> Failure {
        failure.reworded(|message| self.scene_files.tidy(message))
    }
}
