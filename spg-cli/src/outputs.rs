//! Where `spg run` puts its results.

use spg::io::{Draft, Encoding, HostArray};

use crate::arguments::RunArguments;
use crate::failure::{Failure, Result};
use crate::interrupt;
use crate::job::{Context, Job};
use crate::values::{Assignment, Destination};
use crate::video::{self, Rate};

/// Every `--output`, with its options.
pub(crate) struct Outputs<'a> {
    files: Vec<FileOutput<'a>>,
    videos: Vec<(&'a str, video::Writer)>,
    /// The numbered files of the last frame, which appear together with the rest.
    held: Vec<Draft>,
}

struct FileOutput<'a> {
    destination: &'a Destination,
    fields: Vec<String>,
    encoding: Encoding,
}

/// The option's value for an output, which it names as the graph does, or by its file.
fn choice<'a>(options: &'a [Assignment], output: &Destination) -> Option<&'a Assignment> {
    let named = |name: &str| options.iter().rfind(|option| option.name == name);
    named(&output.file.to_string()).or_else(|| named(&output.name))
}

impl<'a> Outputs<'a> {
    /// Finds a missing folder or a wrong option before any time is spent.
    pub(crate) fn new(arguments: &'a RunArguments) -> Result<Self> {
        let RunArguments { outputs, output_fields, encodings, .. } = arguments;
        for (flag, options) in [("--output-fields", output_fields), ("--encoding", encodings)] {
            let is_known = |name: &str| outputs.iter().any(|it| it.name == name || it.file.to_string() == name);
            if let Some(Assignment { name, .. }) = options.iter().find(|option| !is_known(&option.name)) {
                return Err(Failure::usage(format!("{flag} names `{name}`, but there is no such --output")));
            }
        }
        let mut all = Self { files: Vec::new(), videos: Vec::new(), held: Vec::new() };
        for destination @ Destination { name, file } in outputs {
            let fields = choice(output_fields, destination).map(Assignment::words).unwrap_or_default();
            let encoding = choice(encodings, destination).map(|option| option.text.clone());
            if !file.is_video() {
                let encoding = encoding.as_deref().map_or(Ok(Encoding::default()), str::parse)?;
                let output = FileOutput { destination, fields, encoding };
                output.draft(arguments.start)?;
                all.files.push(output);
            } else if fields.is_empty() {
                let settings = video::Settings { encoder: encoding, matrix: arguments.job.matrix.into() };
                all.videos.push((name, video::Writer::create(&file.at(0), settings)?));
            } else {
                return Err(Failure::usage(format!("{file} is a video, which has no fields")));
            }
        }
        Ok(all)
    }

    /// Whether only pipes are written, and none is read any more.
    pub(crate) fn are_closed(&self) -> bool {
        self.files.is_empty() && self.videos.iter().all(|(_, video)| video.is_closed())
    }

    /// Saves all of a frame's numbered files or, unless renaming one fails, none. Videos get the frame too.
    pub(crate) fn save(&mut self, job: &Job, frame: u64, is_last: bool, rate: Rate, context: &Context) -> Result {
        let drafts = self.drafts(true, job, frame, context)?;
        for (name, video) in self.videos.iter_mut().filter(|(_, video)| !video.is_closed()) {
            let resource = job.output(name)?;
            let array = HostArray::new(*resource.description(), resource.read()?);
            video.write(array, rate)?.into_iter().for_each(|loss| context.warn_once(loss));
        }
        if is_last {
            self.held = drafts;
            return Ok(());
        }
        Ok(interrupt::postponed(|| drafts.into_iter().try_for_each(Draft::publish))?)
    }

    /// Saves the files that get only the last frame, and the videos.
    pub(crate) fn finish(self, job: &Job, frame: u64, context: &Context) -> Result {
        let drafts = self.drafts(false, job, frame, context)?;
        let videos: Vec<_> = self.videos.into_iter().map(|(_, video)| video.finish()).collect::<Result<_>>()?;
        Ok(interrupt::postponed(|| {
            self.held.into_iter().chain(drafts).chain(videos.into_iter().flatten()).try_for_each(Draft::publish)
        })?)
    }

    fn drafts(&self, are_numbered: bool, job: &Job, frame: u64, context: &Context) -> Result<Vec<Draft>> {
        let mut drafts = Vec::new();
        for output in self.files.iter().filter(|output| output.destination.file.is_sequence() == are_numbered) {
            let Destination { name, file } = output.destination;
            let mut draft = output.draft(frame)?;
            if let Some(loss) = draft.write(&job.output(name)?)? {
                context.warn_once(format!("{file}: {loss}"));
            }
            drafts.push(draft);
        }
        Ok(drafts)
    }
}

impl FileOutput<'_> {
    fn draft(&self, frame: u64) -> spg::Result<Draft> {
        let draft = interrupt::temporary(|| Draft::create(self.destination.file.at(frame)), Draft::path)?;
        draft.with_fields(&self.fields)?.with_encoding(self.encoding)
    }
}
